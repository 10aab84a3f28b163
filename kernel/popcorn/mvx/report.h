/* SPDX-License-Identifier: GPL-2.0 */
/* The events that tell an operator what a protected program was refused. */
#ifndef _POPCORN_MVX_REPORT_H
#define _POPCORN_MVX_REPORT_H

#include "mvx/thread.h"

/* Past the calls' own numbers, in mvx_session.reported. */
#define MVX_UNKNOWN_CALL	NR_syscalls
#define MVX_COMPAT_CALL		(NR_syscalls + 1)

__printf(4, 5)
void mvx_report_unsupported(struct mvx_thread *thread, int nr, const char *name,
			    const char *fmt, ...);
void mvx_report_refusal(struct mvx_thread *thread);
void mvx_locate(struct task_struct *task, struct mvx_variant_state *state);

#endif /* _POPCORN_MVX_REPORT_H */
