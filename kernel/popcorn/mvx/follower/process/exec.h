/* SPDX-License-Identifier: GPL-2.0 */
/* A follower's exec, and its first process. */
#ifndef _POPCORN_MVX_FOLLOWER_PROCESS_EXEC_H
#define _POPCORN_MVX_FOLLOWER_PROCESS_EXEC_H

#include "mvx/thread.h"

int mvx_follow_exec(struct mvx_thread *thread, const struct mvx_record *record);
int mvx_follower_commits_exec(struct linux_binprm *bprm);
void mvx_launch_follower(struct mvx_session *session);

#endif /* _POPCORN_MVX_FOLLOWER_PROCESS_EXEC_H */
