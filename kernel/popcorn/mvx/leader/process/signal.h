/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's signals. */
#ifndef _POPCORN_MVX_LEADER_PROCESS_SIGNAL_H
#define _POPCORN_MVX_LEADER_PROCESS_SIGNAL_H

#include "mvx/thread.h"

bool mvx_lead_runs_on(void);
int mvx_lead_dequeue(kernel_siginfo_t *info, enum pid_type *type);
int mvx_signal_record(struct mvx_thread *thread);
void mvx_lead_unblocked(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_LEADER_PROCESS_SIGNAL_H */
