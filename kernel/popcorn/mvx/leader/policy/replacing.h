/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A call that closes or replaces a descriptor runs when it has been agreed, without the turn.
 * So it may hit a file that another thread has opened since, and is about to use.
 */
#ifndef _POPCORN_MVX_LEADER_POLICY_REPLACING_H
#define _POPCORN_MVX_LEADER_POLICY_REPLACING_H

#include "mvx/leader/policy/classify.h"
#include "mvx/leader/state.h"

/* For close(), dup3() and close_range(). mvx_plan_finish() ends it. */
static inline void mvx_plan_replacing(struct mvx_thread *thread, struct mvx_plan *plan)
{
	struct mvx_outbox *outbox = outbox_of(thread->stream);
	struct sc_closing fds = sc_closed_fds(&thread->call);

	/* While a descriptor has its file, no other is opened there. */
	if (plan->closes || fds.on_exec || fds.first > INT_MAX || !others_use_descriptors())
		return;

	plan->replacing = &outbox->replacing;
	if (atomic_inc_return(plan->replacing) > 1) {
		fds.first = min(fds.first, outbox->first_replaced);
		fds.last = max(fds.last, outbox->last_replaced);
	}
	outbox->first_replaced = fds.first;
	outbox->last_replaced = fds.last;
}

/* Whether such a call could hit the first descriptor of the thread's own. */
static inline bool mvx_may_be_replaced(struct mvx_thread *thread)
{
	const struct mvx_outbox *outbox = outbox_of(thread->stream);
	u32 fd = thread->call.args[0];

	return atomic_read(&outbox->replacing) &&
	       fd >= outbox->first_replaced && fd <= outbox->last_replaced;
}

#endif /* _POPCORN_MVX_LEADER_POLICY_REPLACING_H */
