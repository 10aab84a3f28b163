// SPDX-License-Identifier: GPL-2.0
/* Giving a follower's threads the leader's signals; see mvx/signal.c. */

#include <linux/sched/signal.h>

#include "mvx/follower/inbox.h"
#include "mvx/follower/process/signal.h"
#include "mvx/follower/share/view.h"
#include "mvx/signal.h"

int mvx_follow_dequeue(kernel_siginfo_t *info, enum pid_type *type)
{
	return mvx_dequeue_signal(0, info, type);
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
		mvx_signal_arm(thread);
	}
	mvx_inbox_consume(thread);
}

/* Consume a RESULT, and the SIGNAL that comes with it. Returns 0 or -EINTR. */
int mvx_consume_result(struct mvx_thread *thread, const struct mvx_record *record)
{
	bool signalled = record->flags & MVX_SIGNALLED;

	mvx_inbox_consume(thread);
	if (!signalled)
		return 0;
	record = mvx_expect(thread, MVX_REC_SIGNAL);
	if (IS_ERR(record))
		return PTR_ERR(record);
	mvx_signal_replay(thread, record);
	return 0;
}

void mvx_follow_unblocked(struct mvx_thread *thread)
{
	const struct mvx_record *record = mvx_optional_record(thread);

	if (record && record->type == MVX_REC_SIGNAL)
		mvx_signal_replay(thread, record);
}
