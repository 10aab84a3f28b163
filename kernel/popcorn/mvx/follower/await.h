/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for the leader's next call. */
#ifndef _POPCORN_MVX_FOLLOWER_AWAIT_H
#define _POPCORN_MVX_FOLLOWER_AWAIT_H

#include "mvx/thread.h"

int mvx_follow_tick(struct mvx_thread *thread);
const struct mvx_record *mvx_wait_for_call(struct mvx_thread *thread,
					   const struct mvx_point *point);

#endif /* _POPCORN_MVX_FOLLOWER_AWAIT_H */
