/* SPDX-License-Identifier: GPL-2.0 */
/* Faring as a leader does in its sandbox; see mvx/calls/sandbox.c. */
#ifndef _POPCORN_MVX_FOLLOWER_PROCESS_SANDBOX_H
#define _POPCORN_MVX_FOLLOWER_PROCESS_SANDBOX_H

#include "mvx/thread.h"

long mvx_follow_syscall(struct pt_regs *regs, int nr, bool compat);
bool mvx_take_denial(struct mvx_thread *thread, const struct mvx_record *record);
int mvx_follow_load(struct mvx_thread *thread, const char *path, int err);

#endif /* _POPCORN_MVX_FOLLOWER_PROCESS_SANDBOX_H */
