/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a call's handler is written with, the same in every variant. A function that
 * returns -EINTR for no reason of its own does so because the thread is being killed.
 */
#ifndef _POPCORN_MVX_CALL_H
#define _POPCORN_MVX_CALL_H

#include "mvx/stop.h"

/* Returns 0 once every variant has reached @point, else the call's result. */
static inline int mvx_agree(struct mvx_thread *thread, const struct mvx_point *point)
{
	return thread->role->meet(thread, point, true);
}

/* The same for an input, where the leader need not wait. */
static inline int mvx_announce(struct mvx_thread *thread, const struct mvx_point *point)
{
	return thread->role->meet(thread, point, false);
}

/* After a point or a call: the leader's answer to @ask, with the @size bytes that it filled. */
static inline long mvx_share(struct mvx_thread *thread, mvx_question_t *ask, void *data, u32 size)
{
	return thread->role->share(thread, ask, data, size);
}

int mvx_capture(struct mvx_thread *thread);
int mvx_meet_at_call(struct mvx_thread *thread, bool wait);
long mvx_captured_call(struct mvx_thread *thread);
long mvx_compared_call(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALL_H */
