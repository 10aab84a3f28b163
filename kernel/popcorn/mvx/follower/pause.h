/* SPDX-License-Identifier: GPL-2.0 */
/* Pausing where the leader did; see mvx/idle.c. */
#ifndef _POPCORN_MVX_FOLLOWER_PAUSE_H
#define _POPCORN_MVX_FOLLOWER_PAUSE_H

#include "mvx/thread.h"

int mvx_follow_pause(struct mvx_thread *thread, bool at_call);
int mvx_end_borrowed_run(struct mvx_thread *thread);
void mvx_follow_sample(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_FOLLOWER_PAUSE_H */
