/* SPDX-License-Identifier: GPL-2.0 */
/* Outputs that return at once under no-leak, and take effect once they are agreed. */
#ifndef _POPCORN_MVX_HOLD_DEFER_H
#define _POPCORN_MVX_HOLD_DEFER_H

#include "mvx/hold/queue.h"
#include "mvx/thread.h"

static inline bool mvx_has_deferred(const struct mvx_stream *stream)
{
	return READ_ONCE(outbox_of(stream)->holds.nr_keyed);
}

/* defer.c: for the thread that has the turn */
struct mvx_hold *mvx_try_to_hold(struct mvx_thread *thread, const struct mvx_plan *plan);
bool mvx_would_miss_deferred(struct mvx_thread *thread, const struct mvx_plan *plan);

/* deferred_write.c */
bool mvx_is_proven(const struct mvx_stream *stream, const struct file *file);
void mvx_prove(struct mvx_stream *stream, const struct file *file);
void mvx_disprove(struct mvx_stream *stream, const struct file *file);
void mvx_forget_closed(struct mvx_stream *stream);
void mvx_report_failed_write(struct mvx_stream *stream, const struct mvx_hold *hold, int err);
bool mvx_write_deferred(struct mvx_stream *stream, struct mvx_hold *hold);
int mvx_take_write_error(struct mvx_stream *stream, const struct file *file);

#endif /* _POPCORN_MVX_HOLD_DEFER_H */
