/* SPDX-License-Identifier: GPL-2.0 */
/* Answering a query that the leader has not made. */
#ifndef _POPCORN_MVX_FOLLOWER_ALONE_H
#define _POPCORN_MVX_FOLLOWER_ALONE_H

#include "mvx/thread.h"

void mvx_note_reading(struct mvx_thread *thread, const struct sc_bytes *outputs);
long mvx_read_clock_alone(struct mvx_thread *thread);
bool mvx_is_likely_alone(const struct sc_call *call, const struct mvx_point *theirs, bool quiet);
bool mvx_answer_alone(struct mvx_thread *thread, bool strict, long *ret);

#endif /* _POPCORN_MVX_FOLLOWER_ALONE_H */
