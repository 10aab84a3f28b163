/* SPDX-License-Identifier: GPL-2.0 */
/* Deferred writes: they return their whole length, and are made once they are agreed. */
#ifndef _POPCORN_MVX_HOLD_WRITE_H
#define _POPCORN_MVX_HOLD_WRITE_H

#include "mvx/hold/hold.h"

/* For the thread that has the turn */
bool mvx_is_deferrable(const struct mvx_output *output);
bool mvx_is_proven_write(const struct mvx_output *output);
bool mvx_may_count_on_room(const struct mvx_output *output, unsigned long to, bool sole_file);
struct mvx_hold *mvx_defer(const struct mvx_output *output, unsigned long to);

bool mvx_is_proven(const struct mvx_holds *holds, const struct file *file);
void mvx_prove(struct mvx_holds *holds, const struct file *file);
void mvx_disprove(struct mvx_holds *holds, const struct file *file);
void mvx_forget_closed(struct mvx_holds *holds);
int mvx_take_write_error(struct mvx_holds *holds, const struct file *file);

/* For the stream's worker */
bool mvx_write_deferred(struct mvx_hold *hold);
void mvx_report_failed_write(struct mvx_hold *hold, int err);

/* What is left to write. */
static inline struct kvec mvx_unwritten(struct mvx_hold *hold)
{
	return (struct kvec){ hold->payload + hold->done, hold->len - hold->done };
}

static inline void *mvx_held_address(struct mvx_hold *hold)
{
	return hold->payload + ALIGN(hold->len, sizeof(long));
}

static inline void *mvx_held_control(struct mvx_hold *hold)
{
	return mvx_held_address(hold) + ALIGN(hold->address_len, sizeof(long));
}

#endif /* _POPCORN_MVX_HOLD_WRITE_H */
