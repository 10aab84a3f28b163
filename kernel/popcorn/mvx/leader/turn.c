// SPDX-License-Identifier: GPL-2.0
/*
 * Taking turns. With one thread in user mode at a time, and hand-overs only at
 * compared calls, shared memory goes through the same states in every variant.
 * Threads that run in parallel use the turn as a lock; see mvx/parallel.c.
 */

#include <linux/sched/clock.h>
#include <linux/sched/signal.h>

#include "mvx/idle.h"
#include "mvx/leader/turn.h"
#include "mvx/signal.h"

static struct mvx_leader *first_in_line(struct mvx_outbox *out)
{
	return list_first_entry_or_null(&out->turn_queue, struct mvx_leader, turn_node);
}

static void wake_next(struct mvx_outbox *out)
{
	struct mvx_leader *next = first_in_line(out);

	if (!next || out->turn)
		return;
	/* Where the two never run at the same time, waking another CPU would gain nothing. */
	if (out->stream.parallel)
		wake_up(&next->thread.wait);
	else
		__wake_up_on_current_cpu(&next->thread.wait, TASK_NORMAL, NULL);
}

static void check_later(struct mvx_outbox *out)
{
	if (!delayed_work_pending(&out->turn_work))
		queue_delayed_work(mvx_workqueue, &out->turn_work,
				   msecs_to_jiffies(MVX_TURN_CHECK_MS));
}

void __mvx_turn_give(struct mvx_thread *thread)
{
	struct mvx_outbox *out = outbox_of(thread->stream);

	lockdep_assert_held(&thread->stream->lock);
	if (out->turn != thread)
		return;
	if (out->turn_taken)
		WRITE_ONCE(out->stream.serial_ns,
			   out->stream.serial_ns + max_t(s64, local_clock() - out->turn_taken, 0));
	WRITE_ONCE(out->turn, NULL);
	wake_next(out);
}

void mvx_turn_give(struct mvx_thread *thread)
{
	/* A thread that is alone stays so until it clones. */
	if (READ_ONCE(thread->stream->nr_threads) == 1)
		return;
	guard(stream)(thread->stream);
	__mvx_turn_give(thread);
}

/*
 * Give up the turn for a call that is not expected to sleep, and wake nobody. A
 * thread on another CPU would take it at once, and it would then change hands at
 * every call, in each variant. If the call does sleep, a timer passes the turn on.
 */
void mvx_turn_leave(struct mvx_thread *thread)
{
	struct mvx_outbox *out = outbox_of(thread->stream);

	guard(stream)(thread->stream);
	if (out->stream.parallel)
		__mvx_turn_give(thread);
	if (out->turn != thread)
		return;
	WRITE_ONCE(out->turn, NULL);
	if (first_in_line(out))
		check_later(out);
}

/* The turn may have been left for a call that then slept, or its thread may be spinning. */
void mvx_turn_check(struct work_struct *work)
{
	struct mvx_outbox *out = container_of(work, struct mvx_outbox, turn_work.work);
	struct mvx_thread *holder;

	guard(stream)(&out->stream);
	if (!first_in_line(out))
		return;
	wake_next(out);
	holder = out->turn;
	if (holder && out->written == out->turn_checked && !READ_ONCE(holder->in_call))
		mvx_sample_soon(holder);
	out->turn_checked = out->written;
	check_later(out);
}

/* Going ahead of the queue saves two context switches for a short call. */
static bool may_take(struct mvx_thread *thread, unsigned int flags)
{
	struct mvx_outbox *out = outbox_of(thread->stream);
	struct mvx_leader *first = first_in_line(out);

	if (out->turn)
		return false;
	if (!first || &first->thread == thread)
		return true;
	return (out->stream.parallel || (!(flags & MVX_TURN_YIELD) && out->turn_last == thread)) &&
	       list_empty(&leader_of(thread)->turn_node) &&
	       time_before(jiffies, out->turn_since + msecs_to_jiffies(MVX_SLICE_MS));
}

/* Returns 0, -EINTR, or -ERESTARTSYS if there is a signal to see to. */
static int wait_in_line(struct mvx_thread *thread, unsigned int flags)
{
	struct mvx_leader *self = leader_of(thread);
	unsigned int state = flags & MVX_TURN_NO_SIGNALS ? TASK_KILLABLE :
							   TASK_INTERRUPTIBLE;
	struct mvx_stream *stream = thread->stream;
	struct mvx_outbox *out = outbox_of(stream);
	long timeout = flags & MVX_TURN_LAST ? msecs_to_jiffies(MVX_LAST_TURN_MS) :
					       MAX_SCHEDULE_TIMEOUT;
	DEFINE_WAIT(wait);
	int err = 0;

	guard(stream)(stream);
	while (!may_take(thread, flags)) {
		if (fatal_signal_pending(current) || mvx_stream_stopped(stream) || !timeout)
			err = -EINTR;
		else if (signal_pending_state(state, current))
			err = -ERESTARTSYS;
		if (err)
			break;

		if (list_empty(&self->turn_node))
			list_add_tail(&self->turn_node, &out->turn_queue);
		/* The turn may have been left, with the first in line asleep. */
		wake_next(out);
		check_later(out);
		prepare_to_wait(&thread->wait, &wait, state);
		mutex_unlock(&stream->lock);
		timeout = schedule_timeout(timeout);
		finish_wait(&thread->wait, &wait);
		mutex_lock(&stream->lock);
	}

	/* A slice lasts while the turn is taken ahead of the first in line. */
	if (first_in_line(out) == self || !first_in_line(out))
		out->turn_since = jiffies;
	list_del_init(&self->turn_node);
	if (err) {
		wake_next(out);
		return err;
	}

	if (stream->parallel)
		out->turn_taken = local_clock();
	out->turn_last = thread;
	WRITE_ONCE(out->turn, thread);
	leader_of(thread)->opened = 0;
	return 0;
}

int __mvx_turn_take(struct mvx_thread *thread, unsigned int flags)
{
	int err;
	/* A thread that is to stop does so first, or it would stop the others. */
	do {
		if (!(flags & MVX_TURN_NO_SIGNALS))
			mvx_job_control(thread);
		err = wait_in_line(thread, flags);
	} while (err == -ERESTARTSYS);
	return err;
}

/* Another waits for @token, whose holder may be spinning. Returns how long it has held that. */
unsigned long mvx_sample_holder(struct mvx_token *token)
{
	struct mvx_holder holder = mvx_token_holder(token);
	unsigned long held_for = holder.holds ? jiffies - holder.taken_at : 0;
	struct mvx_thread *thread;

	if (!holder.stream)
		return held_for;

	scoped_guard(stream, holder.stream) {
		thread = outbox_of(holder.stream)->turn;
		if (held_for > 1 && thread && !READ_ONCE(thread->in_call))
			mvx_sample_soon(thread);
	}
	mvx_stream_put(holder.stream);
	return held_for;
}
