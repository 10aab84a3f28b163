/* SPDX-License-Identifier: GPL-2.0 */
/* A follower's clone(). */
#ifndef _POPCORN_MVX_FOLLOWER_PROCESS_CLONE_H
#define _POPCORN_MVX_FOLLOWER_PROCESS_CLONE_H

#include "mvx/thread.h"

int mvx_follow_fork(struct mvx_thread *parent, const struct mvx_record *record);
void mvx_follow_forked(struct task_struct *task);

#endif /* _POPCORN_MVX_FOLLOWER_PROCESS_CLONE_H */
