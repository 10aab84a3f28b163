// SPDX-License-Identifier: GPL-2.0
/*
 * A follower need not have a query's point in its code, so nothing else should happen there. The
 * thread keeps the turn and its token, and a random draw, which can observe nothing, also takes no
 * signal and lets no time pass. Only a thread that keeps others waiting for long yields.
 */

#include <linux/fdtable.h>
#include <linux/sched/signal.h>
#include <uapi/linux/wait.h>

#include "mvx/leader/memory/order.h"
#include "mvx/leader/policy/classify.h"
#include "mvx/leader/policy/query.h"
#include "mvx/leader/policy/replacing.h"
#include "mvx/leader/turn.h"
#include "mvx/tolerate/rules.h"

/* A follower keeps track of descriptors by the process. */
static bool shares_descriptors(void)
{
	return atomic_read(&current->files->count) > get_nr_threads(current);
}

/* Python asks about each of its children in the order of their objects' addresses. */
static bool polls_one_child(const struct sc_call *call)
{
	enum { ARG_PID, ARG_OPTIONS = 2 };

	return (int)call->args[ARG_PID] > 0 && (call->args[ARG_OPTIONS] & WNOHANG);
}

static bool is_query(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;
	bool reads = (call->row->flags & SC_STREAM) || call->row->action == SC_DO_LIST;

	if (!mvx_has_rule(thread->session, POPCORN_RULE_QUERIES) || plan->hold || plan->replica ||
	    plan->flushes || shares_descriptors())
		return false;
	if (call->row->action == SC_DO_REAP && !polls_one_child(call))
		return false;
	/* Another thread could put anything behind a missing descriptor before it is read. */
	if (plan->file ? !mvx_leaves_file_alone(call, plan->file) : reads)
		return false;
	/* Or a shared file behind this one, whose position the call would then move. */
	if (mvx_may_be_replaced(thread) && (reads || mvx_redirects(call, plan->file)))
		return false;
	if (plan->strict)
		return READ_ONCE(thread->stream->nr_threads) == 1 && mvx_is_public(call, plan->file);
	return !plan->wait || mvx_is_input(call, plan->file);
}

/* Whether a query that has no file would neither wait for the followers, nor have to pair. */
bool mvx_is_plain_query(const struct mvx_thread *thread)
{
	return READ_ONCE(thread->process->policy) != MVX_POLICY_STRICT &&
	       !thread->process->loading && mvx_has_rule(thread->session, POPCORN_RULE_QUERIES) &&
	       !mvx_is_alone(thread->session) && !shares_descriptors();
}

static bool others_wait(const struct mvx_thread *thread)
{
	return mvx_turn_is_wanted(thread->stream) || mvx_keeps_token_waiting(thread);
}

static void plan_draw(struct mvx_thread *thread, struct mvx_plan *plan)
{
	plan->query = mvx_has_rule(thread->session, POPCORN_RULE_DRAWS);
	plan->timeless = plan->query && ++leader_of(thread)->quiet_draws % MVX_MAX_QUIET_DRAWS;
	plan->yields = plan->query && !plan->timeless && others_wait(thread);
}

static bool has_to_yield(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	unsigned long end = leader_of(thread)->yielded_at + msecs_to_jiffies(MVX_QUERY_SLICE_MS);

	/* What it waits for may need another thread to run. */
	if (plan->wait && READ_ONCE(thread->stream->nr_threads) > 1)
		return true;
	if (!others_wait(thread) || !time_after(jiffies, end))
		return false;
	/* The first few may be this variant's alone, and its followers could not stop there. */
	return READ_ONCE(thread->stream->nr_threads) == 1 ||
	       ++leader_of(thread)->late_queries > MVX_MAX_LATE_QUERIES;
}

/* For a call whose row has SC_QUERY. The policy has filled in the rest of @plan. */
void mvx_plan_query(struct mvx_thread *thread, struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;

	if (call->room != SC_MAX_BUFFER || mvx_is_alone(thread->session))
		return;
	if (call->row->action == SC_DO_RANDOM) {
		plan_draw(thread, plan);
	} else {
		plan->query = is_query(thread, plan);
		plan->yields = plan->query && has_to_yield(thread, plan);
	}
}
