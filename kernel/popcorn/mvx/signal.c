// SPDX-License-Identifier: GPL-2.0
/*
 * Signals. A handler changes the program's state, so it must run at the same
 * point in both variants. A signal that has one stays pending on the leader
 * until a compared call returns or the thread unblocks it. The leader records it
 * there, and both variants take it on their way back to user mode.
 *
 * Signals without a handler act on the leader alone, and the follower sees only
 * the result. Faults are each variant's own unless they kill it.
 */

#include <linux/freezer.h>
#include <linux/sched/signal.h>

#include "mvx/arbiter.h"
#include "mvx/follower/inbox.h"
#include "mvx/leader/outbox.h"
#include "mvx/signal.h"

#define FAULT_SIGNALS (sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGILL) | \
		       sigmask(SIGTRAP) | sigmask(SIGFPE) | sigmask(SIGSYS))

static_assert(_NSIG_WORDS == 1);

/* Those of @signals that have a handler. */
static unsigned long handled(unsigned long signals)
{
	unsigned long found = 0;
	__sighandler_t handler;
	int bit;

	for_each_set_bit(bit, &signals, _NSIG) {
		handler = READ_ONCE(current_sighand()->action[bit].sa.sa_handler);
		if (handler != SIG_DFL && handler != SIG_IGN)
			found |= BIT(bit);
	}
	return found;
}

static unsigned long pending_unblocked(const struct task_struct *task)
{
	return (task->pending.signal.sig[0] |
		task->signal->shared_pending.signal.sig[0]) & ~task->blocked.sig[0];
}

static unsigned long deliverable(void)
{
	lockdep_assert_held(&current_sighand()->siglock);
	return pending_unblocked(current);
}

/* Whether a signal waits for @thread's next call. */
bool mvx_signal_waits(const struct mvx_thread *thread)
{
	/* A stale value can only make a report early or late. */
	unsigned long pending = data_race(pending_unblocked(thread->task));

	return READ_ONCE(thread->deferred) && (READ_ONCE(thread->left_pending) & pending);
}

static int dequeue_among(unsigned long signals, kernel_siginfo_t *info,
			 enum pid_type *type)
{
	sigset_t others = { { ~signals } };

	return dequeue_signal(&others, info, type);
}

/* A thread that stopped with the turn would stop the process that is to wake it. */
static unsigned long postponed_stops(struct mvx_thread *thread)
{
	struct mvx_stream *stream = thread->stream;

	if (thread->session->leads && READ_ONCE(stream->out.turn) == thread &&
	    READ_ONCE(stream->nr_threads) > refcount_read(&thread->process->users))
		return SIG_KERNEL_STOP_MASK;
	return 0;
}

/* The hook in get_signal(). */
int mvx_dequeue_signal(kernel_siginfo_t *info, enum pid_type *type)
{
	struct mvx_thread *thread = mvx_current();
	unsigned long pending = deliverable();
	int signr;

	/* The thread may have been stopped for a long time, and is not to blame. */
	if (thread->session->leads)
		WRITE_ONCE(thread->stream->out.resumed_at, jiffies);

	if (mvx_signal_is_armed(thread)) {
		thread->signal_state = MVX_SIGNAL_NONE;
		*info = thread->signal;
		sc_siginfo_restore(thread->process->jar, info);
		return info->si_signo;
	}

	signr = dequeue_among(pending & ~handled(pending) & ~postponed_stops(thread), info, type);
	if (!signr && pending) {
		WRITE_ONCE(thread->left_pending, pending);
		/* Or the thread would come straight back here. */
		WRITE_ONCE(thread->deferred, true);
		if (!freezing(current))
			clear_thread_flag(TIF_SIGPENDING);
	}
	return signr;
}

/* Let a deferred signal interrupt the call that is about to run. */
void mvx_notice_signals(struct mvx_thread *thread)
{
	if (likely(!thread->deferred))
		return;
	WRITE_ONCE(thread->deferred, false);
	guard(spinlock_irq)(&current_sighand()->siglock);
	recalc_sigpending();
}

/* Stop, freeze or trap, as on the way to user mode. May not return. */
void mvx_job_control(struct mvx_thread *thread)
{
	struct ksignal ksig;

	if (!signal_pending(current) || fatal_signal_pending(current))
		return;
	/* A tracer can turn a signal into one that has a handler. */
	if (get_signal(&ksig)) {
		thread->signal = ksig.info;
		thread->signal_state = MVX_SIGNAL_TAKEN;
	}
}

/* On a leader, with the turn: find the next signal that has a handler. */
bool mvx_signal_take(struct mvx_thread *thread)
{
	enum pid_type type;

	if (thread->signal_state == MVX_SIGNAL_TAKEN)
		return true;
	if (likely(!thread->deferred && !task_sigpending(current)))
		return false;

	guard(spinlock_irq)(&current_sighand()->siglock);
	WRITE_ONCE(thread->deferred, false);
	if (!dequeue_among(handled(deliverable()), &thread->signal, &type))
		return false;
	thread->signal_state = MVX_SIGNAL_TAKEN;
	return true;
}

static void arm(struct mvx_thread *thread)
{
	thread->signal_state = MVX_SIGNAL_ARMED;
	set_thread_flag(TIF_SIGPENDING);
}

/* Write a SIGNAL record, for the signal that was taken or for none. */
int mvx_signal_record(struct mvx_thread *thread)
{
	bool taken = thread->signal_state == MVX_SIGNAL_TAKEN;
	struct mvx_signal body = {};
	struct mvx_draft draft;

	if (taken) {
		body.info = thread->signal;
		body.blocked = current->blocked.sig[0];
		body.masked = test_restore_sigmask();
	}
	mvx_draft_init(&draft, MVX_REC_SIGNAL, 0, &body, sizeof(body));
	if (mvx_outbox_write(thread, &draft, NULL) < 0)
		return -EINTR;
	if (taken)
		arm(thread);
	return 0;
}

/* Consume a SIGNAL record. */
void mvx_signal_replay(struct mvx_thread *thread, const struct mvx_record *record)
{
	const struct mvx_signal *body = mvx_body(record);
	sigset_t blocked = { { body->blocked } };

	if (body->info.si_signo) {
		if (body->masked) {
			sigprocmask(SIG_SETMASK, &blocked, &current->saved_sigmask);
			set_restore_sigmask();
		}
		thread->signal = body->info;
		arm(thread);
	}
	mvx_inbox_consume(thread);
}

/*
 * A program that unblocks signals only between its calls would never get them.
 * So unblocking is a point of delivery too. It is not compared: libraries block
 * and unblock signals to probe the CPU, on one ISA alone.
 */
void mvx_signals_unblocked(struct mvx_thread *thread, const sigset_t *before)
{
	const struct mvx_record *record;

	if (!handled(before->sig[0] & ~current->blocked.sig[0] & ~FAULT_SIGNALS))
		return;

	if (thread->session->leads) {
		mvx_signal_take(thread);
		mvx_signal_record(thread);
		return;
	}
	record = mvx_inbox_peek(thread, MAX_SCHEDULE_TIMEOUT);
	if (!IS_ERR(record) && record->type == MVX_REC_SIGNAL)
		mvx_signal_replay(thread, record);
}

/* The hook in get_signal(). A fault that kills must kill both variants. */
bool mvx_fatal_signal(int signr, const struct ksignal *ksig)
{
	struct mvx_thread *thread = mvx_current();
	struct sc_field field = { .kind = SC_INT, .value = signr };
	struct mvx_point point = { MVX_CALL_FAULT, 1, &field };

	if ((sigmask(signr) & FAULT_SIGNALS) && ksig->info.si_code > SI_USER &&
	    !thread->in_call && !mvx_agree(thread, &point))
		WRITE_ONCE(thread->process->ending, true);

	mvx_abandon_locks(thread);
	/* A vfork() child's window is in its parent's address space. */
	if (current->vfork_done)
		sc_window_unmap(&thread->window);
	/* A core would be output that nobody has compared. */
	return false;
}
