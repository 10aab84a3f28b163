/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's way into its stream and out, and the hooks that both roles share. */
#ifndef _POPCORN_MVX_LIFETIME_H
#define _POPCORN_MVX_LIFETIME_H

#include "mvx/stop.h"

int mvx_enter_stream(struct mvx_thread *thread, struct task_struct *task);
int mvx_join(struct mvx_thread *thread, struct task_struct *task);
void mvx_leave_stream(struct mvx_thread *thread, bool killed);

/* For the roles' own hooks */
void mvx_exec_committed(struct mvx_thread *thread);
void mvx_start_thread(int (*await_turn)(struct mvx_thread *thread));
void mvx_end_thread(struct mvx_thread *thread);

/* Hooks */
struct popcorn_task *mvx_hook_dup(void);
void mvx_hook_free(struct popcorn_task *hooks);
bool mvx_hook_fatal_signal(int signr, const struct ksignal *ksig);
bool mvx_hook_may_inspect(unsigned int mode);
bool mvx_hook_may_trace(void);

#define MVX_SHARED_HOOKS				\
	.owner = THIS_MODULE,				\
	.dup = mvx_hook_dup,				\
	.free = mvx_hook_free,				\
	.fatal_signal = mvx_hook_fatal_signal,		\
	.may_inspect = mvx_hook_may_inspect,		\
	.may_trace = mvx_hook_may_trace

#endif /* _POPCORN_MVX_LIFETIME_H */
