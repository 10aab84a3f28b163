// SPDX-License-Identifier: GPL-2.0
/* The leader's operations, and the hooks of its tasks. */

#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "mvx/calls/futex.h"
#include "mvx/hold/queue.h"
#include "mvx/leader/call.h"
#include "mvx/leader/drop.h"
#include "mvx/leader/memory/access.h"
#include "mvx/leader/memory/examine.h"
#include "mvx/leader/memory/flush.h"
#include "mvx/leader/memory/order.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/parallel.h"
#include "mvx/leader/pause.h"
#include "mvx/leader/policy/plan.h"
#include "mvx/leader/process/clone.h"
#include "mvx/leader/process/exec.h"
#include "mvx/leader/process/sandbox.h"
#include "mvx/leader/process/signal.h"
#include "mvx/leader/receive.h"
#include "mvx/leader/role.h"
#include "mvx/leader/share/guard.h"
#include "mvx/leader/share/parcel.h"
#include "mvx/leader/share/reading.h"
#include "mvx/leader/share/result.h"
#include "mvx/leader/share/view.h"
#include "mvx/leader/timeout.h"
#include "mvx/leader/turn.h"
#include "mvx/lifetime.h"
#include "mvx/signal.h"

static void session_init(struct mvx_session *session)
{
	session->starting = true;
	event_subject_of(&session->subject, current);
	mvx_pending_init(&tree_of(session)->pending);
	mutex_init(&tree_of(session)->attach_lock);
	mvx_parcels_init(&tree_of(session)->parcels, &mvx_guarded_fops);
}

static void session_destroy(struct mvx_session *session)
{
	mvx_parcels_destroy(&tree_of(session)->parcels);
}

static int stream_init(struct mvx_stream *stream)
{
	struct mvx_outbox *out = outbox_of(stream);

	INIT_LIST_HEAD(&out->turn_queue);
	INIT_LIST_HEAD(&out->running);
	INIT_DELAYED_WORK(&out->turn_work, mvx_turn_check);
	return mvx_outbox_init(out);
}

static void stream_destroy(struct mvx_stream *stream)
{
	struct mvx_outbox *out = outbox_of(stream);

	cancel_delayed_work_sync(&out->turn_work);
	kvfree(out->inputs);
	kvfree(out->runs);
	if (out->last_reset)
		sock_put(out->last_reset);
	mvx_outbox_destroy(out);
}

static void thread_init(struct mvx_thread *thread)
{
	INIT_LIST_HEAD(&leader_of(thread)->turn_node);
	INIT_LIST_HEAD(&leader_of(thread)->running_node);
	leader_of(thread)->yielded_at = jiffies;
	thread->call.lends = true;
}

static void thread_destroy(struct mvx_thread *thread)
{
	mvx_plan_finish(&leader_of(thread)->plan);
}

static void joined(struct mvx_thread *thread)
{
	if (thread->founder)
		outbox_of(thread->stream)->turn = thread;
	else
		atomic_inc(&outbox_of(thread->stream)->nr_new);
}

static void left(struct mvx_thread *thread, bool killed)
{
	mvx_outbox_write_exit(thread, killed);
	mvx_drop_token(thread);
	mvx_stop_running(thread);
	__mvx_turn_give(thread);
}

static void stop(struct mvx_stream *stream)
{
	mvx_holds_discard(&outbox_of(stream)->holds);
}

static void review(struct mvx_stream *stream)
{
	struct mvx_outbox *out = outbox_of(stream);

	scoped_guard(stream, stream)
		if (stream->nr_threads || out->holds.settled < out->last_call)
			return;
	mvx_stream_retire(stream);
}

/* No other process may see the marks before the followers have the EXIT. */
static void abandon_locks(struct mvx_thread *thread)
{
	if (mvx_holds_robust_locks())
		mvx_turn_take(thread, MVX_TURN_NO_SIGNALS | MVX_TURN_LAST);
	if (current->flags & PF_SIGNALED)
		mvx_take_last_token(thread);
	else if (thread->call.row->action == SC_DO_EXIT_GROUP)
		mvx_keep_token_to_end(thread);
	mvx_abandon_robust_locks(thread);
}

static int await_turn(struct mvx_thread *thread)
{
	int err = mvx_turn_take(thread, MVX_TURN_NO_SIGNALS | MVX_TURN_YIELD);

	atomic_dec(&outbox_of(thread->stream)->nr_new);
	mvx_park_token(thread, false);
	return err ?: mvx_write_result(thread, 0, 0, NULL);
}

static void hook_start(void)
{
	mvx_start_thread(await_turn);
}

static int hook_exec(struct linux_binprm *bprm)
{
	struct mvx_thread *thread = mvx_current();
	int err = mvx_enter_to_leave(thread, true) ?: mvx_lead_exec(thread, bprm);

	if (err)
		return err;
	thread->leaving = true;
	mvx_keep_token_to_end(thread);
	mvx_abandon_robust_locks(thread);
	mvx_exec_committed(thread);
	return 0;
}

/* Make the parent see a plain exit, as if a wrapper had stood in between. */
static void set_exit_code(int code)
{
	guard(spinlock_irq)(&current_sighand()->siglock);
	current->signal->group_exit_code = code << 8;
	current->exit_code = code << 8;
}

/* Whether current's exit status would say that output was made which was not. */
static bool hides_lost_output(const struct mvx_thread *thread)
{
	const struct mvx_holds *holds = holds_of(thread);

	return !current->exit_code && (READ_ONCE(current->signal->flags) & SIGNAL_GROUP_EXIT) &&
	       (READ_ONCE(holds->lost) ||
		(READ_ONCE(holds->pending->lost) && current->tgid == thread->session->subject.pid));
}

static void hook_exit(void)
{
	struct mvx_thread *thread = mvx_current();
	struct mvx_session *session = thread->session;

	mvx_end_thread(thread);
	mvx_holds_linger(holds_of(thread));
	if (READ_ONCE(current->signal->flags) & SIGNAL_GROUP_EXIT)
		mvx_flush_at_exit(thread);
	if (mvx_stopped(session) && session->exit_code)
		set_exit_code(session->exit_code);
	else if (hides_lost_output(thread))
		set_exit_code(POPCORN_EXIT_PEER_LOST);
}

static const struct popcorn_task_ops task_ops = {
	MVX_SHARED_HOOKS,
	.syscall = mvx_lead_syscall,
	.forked = mvx_lead_forked,
	.start = hook_start,
	.exec = hook_exec,
	.dequeue_signal = mvx_lead_dequeue,
	.exit = hook_exit,
	.filtered = mvx_lead_filtered,
	.runs_on = mvx_lead_runs_on,
};

const struct mvx_role mvx_leader_role = {
	.leads = true,
	.task_ops = &task_ops,
	.session_size = sizeof(struct mvx_tree),
	.stream_size = sizeof(struct mvx_outbox),
	.thread_size = sizeof(struct mvx_leader),

	.session_init = session_init,
	.session_destroy = session_destroy,
	.stream_init = stream_init,
	.stream_destroy = stream_destroy,
	.thread_init = thread_init,
	.thread_destroy = thread_destroy,
	.joined = joined,
	.left = left,
	.stop = stop,
	.waive = mvx_outbox_waive,
	.drop = mvx_drop_follower,
	.end = mvx_check_origins,
	.review = review,
	.check = mvx_leader_check,
	.receive = mvx_leader_receive,

	.enter = mvx_lead_enter,
	.leave = mvx_lead_leave,
	.may_run_parallel = mvx_may_run_parallel,

	.call = mvx_lead,
	.read_clock = mvx_lead_reading,
	.meet = mvx_lead_point,
	.share = mvx_lead_share,
	.may_load = mvx_lead_load,
	.get_page = mvx_lead_page,
	.get_shared = mvx_lead_shared,
	.examine_mapping = mvx_examine_mapping,
	.sync_mapping = mvx_sync_mapping,
	.unmapped = mvx_lead_unmapped,
	.tick = mvx_lead_tick,
	.sample = mvx_lead_sample,
	.unblocked = mvx_lead_unblocked,
	.abandon_locks = abandon_locks,
};
