// SPDX-License-Identifier: GPL-2.0
/* A follower takes a PAUSE when it is idle, or reads the coarse clock, or is at its next call. */

#include <linux/sched/signal.h>

#include "mvx/follower/inbox.h"
#include "mvx/follower/pause.h"
#include "mvx/follower/process/signal.h"
#include "mvx/follower/share/view.h"
#include "mvx/idle.h"

/* A follower that is behind gets this part of the timeout to end its computation in. */
#define CATCH_UP_SHARE	4

/* Consume a PAUSE, and wait for its RESULT. A thread that is @at_call needs no interrupting. */
int mvx_follow_pause(struct mvx_thread *thread, bool at_call)
{
	const struct mvx_record *record = mvx_expect(thread, MVX_REC_PAUSE);
	struct mvx_follower *self = follower_of(thread);
	bool may_borrow = self->may_borrow;
	int err;

	if (IS_ERR(record))
		return PTR_ERR(record);
	self->pause_seen_at = 0;
	WRITE_ONCE(self->may_borrow, false);
	mvx_inbox_answer(thread, at_call && (record->flags & MVX_WAITED));
	record = mvx_expect(thread, MVX_REC_RESULT);
	err = IS_ERR(record) ? PTR_ERR(record) : mvx_consume_result(thread, record);
	WRITE_ONCE(self->may_borrow, may_borrow);
	return err;
}

static bool has_had_time(struct mvx_thread *thread)
{
	struct mvx_follower *self = follower_of(thread);

	if (!self->pause_seen_at)
		self->pause_seen_at = jiffies ?: 1;
	return time_after(jiffies, self->pause_seen_at + thread->session->timeout / CATCH_UP_SHARE);
}

void mvx_follow_sample(struct mvx_thread *thread)
{
	const struct mvx_record *pause = mvx_inbox_next_pause(thread);

	if (!pause)
		return;
	if (!task_sigpending(current) &&
	    (mvx_is_idle(thread) || ((pause->flags & MVX_WAITED) && has_had_time(thread))))
		mvx_follow_pause(thread, false);
	else
		mvx_sample_again(thread);
}
