// SPDX-License-Identifier: GPL-2.0
/*
 * Hand-overs of a token, and their records; see mvx/memory/token.c.
 *
 * A thread that is killed while it has one has got to a point that no follower can find,
 * and the next process would see how far. So it runs on to its next call first. A process
 * that has locks to mark as abandoned has the token until its last thread is gone.
 */

#include "mvx/calls/futex.h"
#include "mvx/dispatch.h"
#include "mvx/leader/memory/order.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/turn.h"
#include "mvx/signal.h"

/* Returns 0 or -EINTR. */
int mvx_record_shared(struct mvx_thread *thread, enum mvx_view_change change, u32 id, u64 index)
{
	struct mvx_view_update body = { .index = index, .view = id, .change = change };
	struct mvx_draft draft;

	mvx_draft_init(&draft, MVX_REC_VIEW, 0, &body, sizeof(body));
	if (change == MVX_SHARED_LAST)
		return mvx_outbox_write_last(thread, &draft);
	return mvx_outbox_write(thread, &draft, NULL) < 0 ? -EINTR : 0;
}

/* The thread has just got @token. Record who had it, unless the followers are past that. */
static int come_after(struct mvx_thread *thread, struct mvx_token *token,
		      enum mvx_view_change change)
{
	struct mvx_counts *counts = &thread->process->counts;
	struct mvx_holder last;
	int err = 0;

	/* Only the token's holder changes that. */
	if (mvx_token_root(token)->stream == thread->stream)
		return 0;

	last = mvx_token_holder(token);
	if (last.stream) {
		if (mvx_outbox_send_up_to(last.stream, last.position))
			err = mvx_record_shared(thread, change, last.stream->id, last.position);
		/* It may have set a flag that says its output has been made. */
		mvx_follow_pending(holds_of(thread));
		WRITE_ONCE(counts->hand_overs, counts->hand_overs + 1);
	}
	if (err)
		mvx_token_release(token, 0, false);
	else
		mvx_token_set_stream(token, thread->stream);
	if (last.stream)
		mvx_stream_put(last.stream);
	return err;
}

/* Returns 0, -EINTR, or -ETIMEDOUT if it @may_give_up and another has long held the token. */
static int wait_in_line(struct mvx_thread *thread, struct mvx_claim *claim, bool may_give_up)
{
	unsigned long patience = msecs_to_jiffies(MVX_TOKEN_PATIENCE_MS), held_for;
	struct mvx_counts *counts = &thread->process->counts;
	u64 start = ktime_get_ns();
	long ret;

	do {
		ret = wait_event_killable_timeout(claim->wait, mvx_token_try(claim),
						  msecs_to_jiffies(MVX_SLICE_MS));
		if (ret)
			break;
		held_for = mvx_sample_holder(claim->token);
		if (mvx_stream_stopped(thread->stream))
			ret = -EINTR;
		else if (may_give_up && held_for > patience)
			ret = -ETIMEDOUT;
	} while (!ret);

	WRITE_ONCE(counts->token_wait_ns, counts->token_wait_ns + ktime_get_ns() - start);
	if (ret > 0)
		return 0;
	mvx_token_give_up(claim);
	return ret == -ETIMEDOUT ? ret : -EINTR;
}

static int take(struct mvx_thread *thread, struct mvx_token *token, bool may_give_up)
{
	struct mvx_claim claim;
	int err;

	if (fatal_signal_pending(current))
		return -EINTR;

	mvx_claim_init(&claim, token, thread->stream);
	err = mvx_token_try(&claim) ? 0 : wait_in_line(thread, &claim, may_give_up);
	if (err)
		return err;
	if (likely(!mvx_token_is_tainted(token)))
		return come_after(thread, token, MVX_SHARED_AFTER);

	mvx_token_release(token, 0, false);
	scoped_guard(mutex, &thread->session->lock)
		mvx_kill_stream(thread->stream);
	return -EINTR;
}

/* The thread has the turn. Returns as wait_in_line(). */
int mvx_take_token(struct mvx_thread *thread, bool may_give_up)
{
	struct mvx_counts *counts = &thread->process->counts;
	int err;

	popcorn_assert(mvx_has_turn(thread));
	if (leader_of(thread)->has_token)
		return 0;

	err = take(thread, shared_of(thread)->token, may_give_up);
	if (err)
		return err;
	leader_of(thread)->has_token = true;
	WRITE_ONCE(counts->with_token, counts->with_token + 1);
	return 0;
}

/* Take @other, and make it one with the thread's. Returns 0 or -EINTR. */
int mvx_join_token(struct mvx_thread *thread, struct mvx_token *other)
{
	struct mvx_shared *shared = shared_of(thread);
	int err;

	/* Only this waits for one token while it has another. */
	lockdep_assert_held(&tree_of(thread->session)->attach_lock);
	if (!shared->token)
		shared->token = mvx_token_get(other);

	err = mvx_take_token(thread, false);
	if (err || mvx_token_is_same(shared->token, other))
		return err;

	err = take(thread, other, false);
	if (!err)
		mvx_token_merge(shared->token, other);
	return err;
}

/* Only a sibling's EXIT can have been added since the thread's own last record. */
void __mvx_park_token(struct mvx_thread *thread, bool keep)
{
	leader_of(thread)->has_token = false;
	mvx_token_release(shared_of(thread)->token, READ_ONCE(outbox_of(thread->stream)->written),
			  keep);
}

/* A call that a kill has ended has no RESULT, so no follower would run on with that error. */
long mvx_lead_syscall(struct pt_regs *regs, int nr, bool compat)
{
	long ret = mvx_syscall(regs, nr, compat);
	struct mvx_thread *thread = mvx_current();

	if (likely(ret != -EINTR) || !__fatal_signal_pending(current))
		return ret;
	/* What rt_sigreturn() gives is the recorded result of an earlier call. */
	if (thread->call.row && thread->call.row->action == SC_DO_SIGRETURN)
		return ret;
	if (leader_of(thread)->has_token && !mvx_signal_is_armed(thread))
		WRITE_ONCE(thread->process->cut_short, true);
	return ret;
}

/* For a sample of a thread that has the token. */
void mvx_limit_last_stretch(struct mvx_thread *thread)
{
	struct mvx_leader *self = leader_of(thread);

	if (!mvx_signal_dooms())
		return;
	if (!self->killed_at)
		self->killed_at = mvx_cpu_time(thread) ?: 1;
	if (mvx_cpu_time(thread) - self->killed_at < MVX_LAST_STRETCH_MS * NSEC_PER_MSEC)
		return;

	WRITE_ONCE(tree_of(thread->session)->interrupted, true);
	WRITE_ONCE(thread->process->cut_short, true);
	set_thread_flag(TIF_SIGPENDING);
}

/* The thread's process is ending, and it has the token if that will touch shared memory. */
void mvx_keep_token_to_end(struct mvx_thread *thread)
{
	if (!leader_of(thread)->has_token)
		return;
	leader_of(thread)->has_token = false;
	mvx_token_set_dying(shared_of(thread)->token, thread->process);
}

/* Returns how long to wait for @token in all, or 0 if the thread's process is to end with it. */
static unsigned long last_patience(const struct mvx_thread *thread, struct mvx_token *token)
{
	struct mvx_holder holder = mvx_token_holder(token);
	bool sibling = holder.holds && holder.stream == thread->stream;

	if (holder.stream)
		mvx_stream_put(holder.stream);
	if (holder.dying == thread->process)
		return 0;
	return sibling ? thread->session->timeout : msecs_to_jiffies(MVX_LAST_TURN_MS);
}

static bool wait_last(struct mvx_thread *thread, struct mvx_token *token)
{
	unsigned long start = jiffies;
	struct mvx_claim claim;

	mvx_claim_init(&claim, token, thread->stream);
	while (!wait_event_idle_timeout(claim.wait, mvx_token_try(&claim), 1)) {
		mvx_sample_holder(token);
		if (mvx_stream_stopped(thread->stream) ||
		    time_after_eq(jiffies, start + last_patience(thread, token))) {
			mvx_token_give_up(&claim);
			return false;
		}
	}
	return true;
}

/* The thread has been killed. The first EXIT of its process kills all of a follower's. */
void mvx_take_last_token(struct mvx_thread *thread)
{
	struct mvx_token *token = shared_of(thread)->token;

	if (!token || !thread->task)
		return;

	if (!leader_of(thread)->has_token &&
	    (mvx_holds_robust_locks() || READ_ONCE(thread->stream->nr_threads) > 1))
		leader_of(thread)->has_token = last_patience(thread, token) &&
					       wait_last(thread, token) &&
					       !come_after(thread, token, MVX_SHARED_LAST);
	WRITE_ONCE(thread->process->cut_short, true);
	mvx_keep_token_to_end(thread);
}

static bool has_siblings(const struct mvx_thread *thread)
{
	const struct mvx_thread *other;
	unsigned long id;

	xa_for_each(&thread->stream->threads, id, other)
		if (other->process == thread->process)
			return true;
	return false;
}

/* The thread has recorded its EXIT. */
void mvx_drop_token(struct mvx_thread *thread)
{
	struct mvx_token *token = shared_of(thread)->token;

	lockdep_assert_held(&thread->stream->lock);
	if (!token)
		return;

	outbox_of(thread->stream)->last_token = mvx_token_root(token)->id;
	if (leader_of(thread)->has_token ||
	    (READ_ONCE(mvx_token_root(token)->dying) == thread->process && !has_siblings(thread)))
		__mvx_park_token(thread, false);
	else
		mvx_token_unkeep(token, thread->stream);
}
