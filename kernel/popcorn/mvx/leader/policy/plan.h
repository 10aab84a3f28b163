/* SPDX-License-Identifier: GPL-2.0 */
/* The policies: what a leader does about a call before the follower agrees. */
#ifndef _POPCORN_MVX_LEADER_POLICY_PLAN_H
#define _POPCORN_MVX_LEADER_POLICY_PLAN_H

#include "mvx/leader/state.h"

void mvx_plan_call(struct mvx_thread *thread);
void mvx_plan_end_append(struct mvx_plan *plan);
void mvx_plan_finish(struct mvx_plan *plan);
bool mvx_plan_may_sleep(const struct mvx_plan *plan, const struct sc_call *call);

#endif /* _POPCORN_MVX_LEADER_POLICY_PLAN_H */
