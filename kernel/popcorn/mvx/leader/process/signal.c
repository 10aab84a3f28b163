// SPDX-License-Identifier: GPL-2.0
/* When a leader's threads take their signals; see mvx/signal.c. */

#include <linux/freezer.h>
#include <linux/oom.h>
#include <linux/sched/signal.h>

#include "mvx/leader/outbox.h"
#include "mvx/leader/process/signal.h"
#include "mvx/signal.h"

/*
 * A thread that stopped with the turn would stop the process that is to wake it. And a new
 * thread cannot stop before its first turn, so its process would never count as stopped.
 */
static bool others_need_turn(const struct mvx_thread *thread)
{
	const struct mvx_stream *stream = thread->stream;

	return mvx_has_turn(thread) &&
	       (READ_ONCE(stream->nr_threads) > refcount_read(&thread->process->users) ||
		atomic_read(&outbox_of(stream)->nr_new));
}

/* The signals that current is to put off. A fault's own is taken before the hook. */
static unsigned long postponed_signals(const struct mvx_thread *thread)
{
	if (mvx_must_reach_call(thread) && !thread->in_call && !tsk_is_oom_victim(current))
		return ~0UL;
	if ((current->signal->flags & SIGNAL_GROUP_EXIT) || current->signal->group_exec_task)
		return 0;
	return others_need_turn(thread) ? SIG_KERNEL_STOP_MASK : 0;
}

/* Whether current is to put off a stop, or its death. */
bool mvx_lead_runs_on(void)
{
	return postponed_signals(mvx_current());
}

int mvx_lead_dequeue(kernel_siginfo_t *info, enum pid_type *type)
{
	struct mvx_thread *thread = mvx_current();
	int signr = mvx_dequeue_signal(postponed_signals(thread), info, type);

	/* Another thread has begun to stop the process. */
	if (!signr && (current->jobctl & JOBCTL_STOP_PENDING) && !freezing(current)) {
		WRITE_ONCE(thread->deferred, true);
		clear_thread_flag(TIF_SIGPENDING);
	}

	/* A signal has to wait for a call, which may never come. Or a pause is to end. */
	if (!thread->in_call && ((!signr && thread->deferred) || leader_of(thread)->paused))
		popcorn_task_queue_start(current);
	return signr;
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
		mvx_signal_arm(thread);
	return 0;
}

void mvx_lead_unblocked(struct mvx_thread *thread)
{
	mvx_signal_take(thread);
	mvx_signal_record(thread);
}
