// SPDX-License-Identifier: GPL-2.0
/*
 * Signals stay at home. One that is not caught acts there at once. One that is
 * caught stays pending, and the thread is called home to take it.
 *
 * If it interrupts a forwarded call, the thread comes home and makes the call
 * again. That gets the result which the first one had, without running. So the
 * kernel goes on from there as it always does: EINTR, a restart or a handler.
 */

#include <linux/freezer.h>
#include <linux/sched/signal.h>

#include "switch/home/signal.h"

static struct sighand_struct *own_sighand(void)
{
	return rcu_dereference_protected(current->sighand, true);
}

static unsigned long pending_beyond(const sigset_t *mask)
{
	return (current->pending.signal.sig[0] | current->signal->shared_pending.signal.sig[0]) &
	       ~mask->sig[0];
}

/* The hook in get_signal(). */
int sw_dequeue_signal(kernel_siginfo_t *info, enum pid_type *type)
{
	struct sw_home_thread *thread = sw_home_current();
	sigset_t mask = current->blocked;
	unsigned long pending = pending_beyond(&mask);
	int signr, bit;

	if (!thread->holds_signals)
		return dequeue_signal(&mask, info, type);

	for_each_set_bit(bit, &pending, _NSIG) {
		__sighandler_t handler = own_sighand()->action[bit].sa.sa_handler;

		if (handler != SIG_DFL && handler != SIG_IGN)
			sigaddset(&mask, bit + 1);
	}
	if (pending && thread->away)
		WRITE_ONCE(thread->recalled, true);
	signr = dequeue_signal(&mask, info, type);
	/* Or the task would come straight back here. */
	if (!signr && !freezing(current))
		clear_thread_flag(TIF_SIGPENDING);
	return signr;
}

/* Let the signals that were held interrupt whatever comes next. */
void sw_notice_signals(void)
{
	guard(spinlock_irq)(&own_sighand()->siglock);
	recalc_sigpending();
}

void sw_keep_interruption(struct sw_home_thread *thread, int nr, long result)
{
	thread->interruption = (struct sw_interruption){
		.result = result,
		.nr = nr,
		.has_mask = test_restore_sigmask(),
		.mask = current->blocked,
	};
}

/* The thread is home, and is making call @nr or none. Returns the call's result, or 0 to run it. */
long sw_release_signals(struct sw_home_thread *thread, int nr)
{
	struct sw_interruption past = thread->interruption;

	thread->holds_signals = false;
	thread->interruption.result = 0;
	sw_notice_signals();
	if (!past.result || past.nr != nr)
		return 0;
	/* Being called home is no reason for the program to see an error. */
	if (past.result == -EINTR && !pending_beyond(past.has_mask ? &past.mask : &current->blocked))
		return 0;

	if (past.has_mask) {
		set_restore_sigmask();
		sigprocmask(SIG_SETMASK, &past.mask, &current->saved_sigmask);
	}
	set_thread_flag(TIF_SIGPENDING);
	return past.result;
}
