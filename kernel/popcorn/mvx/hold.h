/* SPDX-License-Identifier: GPL-2.0 */
/* What a leader keeps back until the follower confirms a call. */
#ifndef _POPCORN_MVX_HOLD_H
#define _POPCORN_MVX_HOLD_H

#include "stream.h"

struct mvx_hold;
struct socket;

struct mvx_hold *mvx_hold_new(const struct sc_field *payload);
void mvx_hold_free(struct mvx_hold *hold);
bool mvx_hold_fits(const struct mvx_stream *stream, const struct sc_field *payload);

bool mvx_can_hold_output(const struct socket *sock);
void mvx_hold_output(struct mvx_hold *hold, const struct socket *sock);
void mvx_hold_file(struct mvx_hold *hold, struct file *file);

/* Hold the stream's lock for these. */
void mvx_hold_place(struct mvx_stream *stream, struct mvx_hold *hold, u64 position);
void mvx_holds_release(struct mvx_stream *stream, u64 position);
void mvx_holds_discard(struct mvx_stream *stream);
struct sc_bytes mvx_held_payload(struct mvx_stream *stream, u64 position);

#endif /* _POPCORN_MVX_HOLD_H */
