/* SPDX-License-Identifier: GPL-2.0 */
/* Running a call as it was planned. */
#ifndef _POPCORN_MVX_LEADER_POLICY_TRANSFER_H
#define _POPCORN_MVX_LEADER_POLICY_TRANSFER_H

#include "mvx/thread.h"

long mvx_plan_run(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_LEADER_POLICY_TRANSFER_H */
