/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's clone(). */
#ifndef _POPCORN_MVX_LEADER_PROCESS_CLONE_H
#define _POPCORN_MVX_LEADER_PROCESS_CLONE_H

#include "mvx/thread.h"

long mvx_lead_clone(struct mvx_thread *parent);
void mvx_lead_forked(struct task_struct *task);

#endif /* _POPCORN_MVX_LEADER_PROCESS_CLONE_H */
