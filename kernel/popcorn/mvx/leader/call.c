// SPDX-License-Identifier: GPL-2.0
/* The leader's side of a compared call: record it, run it, record its result. */

#include <linux/ktime.h>
#include <linux/sched/signal.h>

#include "mvx/call.h"
#include "mvx/cookie/restore.h"
#include "mvx/hold/connection.h"
#include "mvx/hold/queue.h"
#include "mvx/hold/write.h"
#include "mvx/leader/call.h"
#include "mvx/leader/memory/access.h"
#include "mvx/leader/memory/order.h"
#include "mvx/leader/memory/output.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/parallel.h"
#include "mvx/leader/policy/plan.h"
#include "mvx/leader/policy/room.h"
#include "mvx/leader/policy/transfer.h"
#include "mvx/leader/process/clone.h"
#include "mvx/leader/process/signal.h"
#include "mvx/leader/share/channel.h"
#include "mvx/leader/share/cookie.h"
#include "mvx/leader/share/parcel.h"
#include "mvx/leader/share/result.h"
#include "mvx/leader/status.h"
#include "mvx/leader/trace.h"
#include "mvx/leader/turn.h"
#include "mvx/leader/verdict/client.h"
#include "mvx/leader/verdict/verdict.h"
#include "mvx/signal.h"
#include "mvx/tolerate/greeting.h"
#include "mvx/tolerate/rules.h"
#include "syscall/native.h"

static u32 flags_of(const struct mvx_plan *plan)
{
	return (plan->wait ? MVX_WAITED : 0) | (plan->held ? MVX_HELD : 0) |
	       (plan->lags ? MVX_OWED : 0) | (plan->query ? MVX_QUERY : 0) |
	       (plan->yields ? MVX_YIELDS : 0) | (plan->strict ? MVX_STRICT : 0) |
	       (plan->early_log ? MVX_EARLY_LOG : 0) | (plan->greeting ? MVX_GREETING : 0) |
	       (plan->new_file ? MVX_NEW_FILE : 0) | (plan->log ? MVX_LOG : 0) |
	       (plan->relaxed ? MVX_RELAXED : 0) | (plan->any_write ? MVX_ANY_WRITE : 0) |
	       (plan->of_memory ? MVX_OF_MEMORY : 0) | (plan->own_file ? MVX_OWN_FILE : 0);
}

static s64 write_call(struct mvx_thread *thread, const struct mvx_point *point,
		      const struct mvx_plan *plan)
{
	struct mvx_process *process = thread->process;
	struct mvx_call_draft call __uninitialized;

	mvx_count_call(thread);
	if (unlikely(mvx_is_alone(thread->session)) && !plan->hold && !plan->wait)
		return 0;
	WRITE_ONCE(process->waits, process->waits + plan->wait);
	WRITE_ONCE(process->held, process->held + plan->held);

	mvx_draft_call(&call, point, flags_of(plan), thread->session->hash);
	return mvx_outbox_write(thread, &call.draft, plan->hold);
}

static int wait_for_followers(struct mvx_thread *thread, const struct mvx_point *point,
			      u64 position, unsigned long blocked_on)
{
	u64 start = trace_mvx_wait_enabled() ? ktime_get_ns() : 0;
	bool has_fd = point->nr_fields && point->fields[0].kind == SC_FD;
	int err;

	mvx_count_wait(&thread->process->counts, point->id);
	err = mvx_holds_wait(holds_of(thread), position) ?:
	      mvx_pending_wait(holds_of(thread), blocked_on);
	if (start)
		trace_mvx_wait(mvx_point_name(point->id), has_fd ? point->fields[0].value : -1,
			       ktime_get_ns() - start);
	return err;
}

/* A follower takes no record between an exit and its EXIT. */
static int prepare_exit(struct mvx_thread *thread)
{
	u8 action = thread->in_call ? thread->call.row->action : SC_ORDINARY;

	if (action != SC_DO_EXIT && action != SC_DO_EXIT_GROUP)
		return 0;
	return mvx_enter_to_leave(thread, action == SC_DO_EXIT_GROUP);
}

/* Record a point that has no result. The thread keeps the turn, and its token. */
int mvx_lead_point(struct mvx_thread *thread, const struct mvx_point *point, bool wait)
{
	enum mvx_policy policy = READ_ONCE(thread->process->policy);
	bool starts = thread->process->first && thread->process->loading;
	struct mvx_plan plan = {
		.wait = wait || policy == MVX_POLICY_STRICT ||
			(starts && policy != MVX_POLICY_NO_LEAK) ||
			mvx_any_pending(holds_of(thread)),
		.relaxed = policy == MVX_POLICY_RELAXED,
		.strict = policy == MVX_POLICY_STRICT,
	};
	s64 position = prepare_exit(thread) ?: write_call(thread, point, &plan);
	int err = min(position, 0);

	if (!err && plan.wait)
		err = wait_for_followers(thread, point, position, 0);
	if (err)
		WRITE_ONCE(thread->process->cut_short, true);
	return err;
}

/* The key of the file in which the call would wait for room, or 0. */
static unsigned long blocked_on(const struct mvx_plan *plan, const struct sc_call *call)
{
	const struct socket *sock;

	if (!plan->file || !sc_payload(call) || !mvx_plan_may_sleep(plan, call))
		return 0;
	sock = sock_from_file(plan->file);
	return sock ? mvx_peer_key(sock->sk) : mvx_key(plan->file);
}

/* What a call that waited has shown about its file. */
static void learn(struct mvx_thread *thread, struct file *file, long ret)
{
	const struct sc_call *call = &thread->call;

	if ((call->row->flags & SC_SEND) && ret > 0 && ret == call->len)
		mvx_prove(holds_of(thread), file);
	else if (call->row->class != SC_INPUT && call->row->action != SC_DO_SYNC)
		mvx_disprove(holds_of(thread), file);
	/* A socket gets its key with its ports. */
	if (READ_ONCE(file->f_ep))
		mvx_note_polled(holds_of(thread)->pending, file);
}

/* Announce the call, and return when the policy lets it run. */
static int enter(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	struct mvx_point point = mvx_point_of(&thread->call);
	struct mvx_stream *stream = thread->stream;
	bool sleeps, is_last;
	s64 position;

	if (plan->any_write)
		point.nr_fields = 0;
	position = write_call(thread, &point, plan);
	/* The guess may poll a file, so it is made only if something depends on it. */
	sleeps = !plan->wait && (leader_of(thread)->has_token || mvx_outbox_is_urgent(stream) ||
				 READ_ONCE(stream->nr_threads) > 1) &&
		 mvx_plan_may_sleep(plan, &thread->call);
	if (position < 0 || !plan->query || plan->yields)
		mvx_park_token(thread, position >= 0 && !plan->wait && !plan->yields && !sleeps);
	if (position < 0)
		return position;

	/* The batch can wait for the last of the threads that have work. */
	is_last = sleeps && !mvx_turn_is_wanted(stream);
	if (!plan->atomic && READ_ONCE(stream->nr_threads) > 1) {
		if (plan->wait || plan->yields || sleeps)
			mvx_turn_give(thread);
		else
			mvx_turn_leave(thread);
	}
	if (unlikely(plan->flushes) && mvx_flush_for_call(thread, plan->file))
		return -EINTR;
	if (plan->wait)
		return wait_for_followers(thread, &point, position, blocked_on(plan, &thread->call));
	if (is_last && mvx_outbox_is_urgent(stream))
		mvx_outbox_idle(stream);
	return 0;
}

static long run_once(struct mvx_thread *thread, long last)
{
	if (last == -ERESTART_RESTARTBLOCK)
		return sc_restart();
	if (thread->call.row->action == SC_DO_CLONE)
		return mvx_lead_clone(thread);
	return mvx_plan_run(thread);
}

/* Whether the thread is on its way into a new program, and must not be used. */
static bool has_execed(const struct mvx_thread *thread)
{
	return mvx_current() != thread || thread->successor;
}

/*
 * Run the call to its end, and come back with the turn. A call that was
 * interrupted for no handler is restarted here, unseen by the follower.
 *
 * Returns false if there is no result to record.
 */
static bool run(struct mvx_thread *thread, const struct mvx_plan *plan, long *ret)
{
	unsigned int flags = thread->call.row->flags & SC_SLEEPS ? MVX_TURN_YIELD : 0;

	for (*ret = 0; ;) {
		/* A follower learns from the RESULT which descriptor an unpaired query has changed. */
		if (unlikely(plan->yields) && mvx_turn_take(thread, flags))
			break;
		*ret = run_once(thread, *ret);
		if (has_execed(thread))
			return false;
		if (plan->appends && !sc_interrupted(*ret))
			mvx_plan_end_append(&leader_of(thread)->plan);
		/* With the token again, it would put off a stop or its own abort(). */
		if (unlikely(shared_of(thread)->token) && !plan->atomic)
			mvx_job_control(thread);
		if (mvx_turn_take(thread, flags))
			break;
		if (thread->call.row->action == SC_DO_EPOLL_WAIT && *ret > 0)
			*ret = mvx_screen_events(thread, *ret);
		if ((!plan->timeless || *ret < 0) && mvx_signal_take(thread))
			return true;

		if (test_and_clear_restore_sigmask()) {
			/* That mask may have let a signal in that has no handler. */
			mvx_job_control(thread);
			sigprocmask(SIG_SETMASK, &current->saved_sigmask, NULL);
		}
		if (!sc_interrupted(*ret))
			return true;

		if (!plan->atomic)
			mvx_turn_give(thread);
		mvx_job_control(thread);
		if (fatal_signal_pending(current))
			break;
		/* A stop that needs the turn given up would interrupt it for ever. */
		if (!plan->atomic)
			mvx_notice_signals(thread);
	}
	*ret = -EINTR;
	return false;
}

static void note_exposure(struct mvx_thread *thread, struct file *file, long ret)
{
	struct mvx_tree *tree = tree_of(thread->session);
	const struct sc_row *row = thread->call.row;
	const struct socket *sock;

	if (likely(READ_ONCE(tree->exposed)) || !file || ret < 0)
		return;
	sock = sock_from_file(file);
	if (!sock || sock->sk->sk_family == AF_NETLINK ||
	    mvx_channel_is_private(file, thread->session->id))
		return;
	if (row->action == SC_DO_ACCEPT || row->action == SC_DO_FORWARD ||
	    (thread->call.len && row->class == SC_INPUT))
		WRITE_ONCE(tree->exposed, true);
}

static bool watches_greetings(const struct mvx_session *session)
{
	return mvx_has_rule(session, POPCORN_RULE_GREETING) || mvx_is_trial(session);
}

static long leave(struct mvx_thread *thread, const struct mvx_plan *plan, long ret)
{
	bool signalled = thread->signal_state == MVX_SIGNAL_TAKEN;
	u32 flags = signalled ? MVX_SIGNALLED : 0;
	struct sc_bytes outputs[SC_MAX_OUTPUTS] __uninitialized;
	struct sc_call *call = &thread->call;
	long neutral = sc_collect(call, ret, outputs);
	int err = mvx_after_channels(thread, ret, outputs);

	if (unlikely(err == -EPERM))
		err = mvx_judge_parcel(thread, "has read them from a process that diverged");
	if (err)
		return -EINTR;
	note_exposure(thread, plan->file, ret);
	if (call->row->action == SC_DO_ACCEPT && ret >= 0 && watches_greetings(thread->session))
		mvx_expect_greeting(ret);
	if (call->row->action == SC_DO_OPEN && ret >= 0 && plan->atomic)
		leader_of(thread)->opened = ret + 1;
	else if (call->row->action == SC_DO_CLOSE)
		leader_of(thread)->opened = 0;
	if (plan->any_write)
		flags |= MVX_ANY_WRITE | (ret == call->wanted ? MVX_WHOLE : 0);
	if (call->len && plan->file && mvx_is_signalfd(plan->file))
		flags |= MVX_SIGNALFD;
	if (plan->wait && plan->file)
		learn(thread, plan->file, ret);
	if (ret > 0 && plan->file && call->row->class == SC_INPUT && (call->row->flags & SC_STREAM))
		mvx_note_input(thread, plan->file);

	/* The outputs may go to a mapped file, whose pages a follower needs ahead of them. */
	if (plan->timeless)
		flags |= MVX_TIMELESS;
	else if (mvx_check_memory(thread))
		return -EINTR;
	if (!plan->atomic) {
		leader_of(thread)->yielded_at = jiffies;
		leader_of(thread)->quiet_draws = 0;
		leader_of(thread)->late_queries = 0;
	}
	ret = neutral;
	if (mvx_apply(thread, &ret, flags, outputs) ||
	    mvx_write_outputs(thread, neutral, flags, outputs) ||
	    (signalled && mvx_signal_record(thread)))
		return -EINTR;
	return ret;
}

static int make_room(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;

	if (likely(call->wanted <= call->room))
		return 0;
	call->room = mvx_room_for(call);
	return call->room > call->len ? mvx_capture(thread) : 0;
}

/* Its handler reads what other threads can write, so they stop before that is captured. */
static int plan_again_alone(struct mvx_thread *thread, struct mvx_plan *plan)
{
	int err;

	mvx_hold_free(plan->hold);
	mvx_plan_finish(plan);
	err = mvx_halt_others(thread) ?: mvx_capture(thread);
	if (!err)
		mvx_plan_call(thread);
	return err;
}

/* Run the thread's captured call. */
long mvx_lead(struct mvx_thread *thread)
{
	struct mvx_plan *plan = &leader_of(thread)->plan;
	long ret = make_room(thread);

	if (mvx_is_parallel(thread) && thread->call.row->action == SC_DO_ATOMIC)
		ret = mvx_pace_log(thread);
	if (ret)
		return ret;
	mvx_plan_call(thread);
	if (mvx_is_parallel(thread) && plan->atomic && thread->call.nr_outputs &&
	    thread->call.row->class != SC_INPUT) {
		ret = plan_again_alone(thread, plan);
		if (ret)
			return ret;
	}
	if (unlikely(watches_greetings(thread->session)) && plan->file)
		plan->greeting = mvx_is_greeting(&thread->call, plan->file);
	if (thread->call.cookie_at)
		mvx_plan_cookie(thread);
	ret = enter(thread, plan);
	if (!ret && thread->call.cookie_at)
		mvx_settle_cookie(thread);
	if (!ret && unlikely(mvx_before_channels(thread)))
		ret = mvx_judge_parcel(thread, "would let them out");
	if (!ret && run(thread, plan, &ret))
		ret = leave(thread, plan, ret);
	if (has_execed(thread))
		return ret;
	mvx_finish_cookies(thread, ret);
	mvx_plan_finish(plan);
	return ret;
}

long mvx_lead_share(struct mvx_thread *thread, mvx_question_t *ask, void *data, u32 size)
{
	struct sc_bytes bytes = { data, size };
	long ret;

	mvx_park_token(thread, true);
	ret = ask(thread, data);
	return mvx_write_result(thread, ret, 0, size ? &bytes : NULL) ?: ret;
}
