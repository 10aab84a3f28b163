// SPDX-License-Identifier: GPL-2.0
/* Waiting for the leader's next call, through what it records between calls. */

#include "mvx/follower/await.h"
#include "mvx/follower/inbox.h"
#include "mvx/follower/mismatch.h"
#include "mvx/follower/process/sandbox.h"
#include "mvx/follower/process/signal.h"
#include "mvx/follower/share/view.h"
#include "mvx/signal.h"

static bool is_tick(const struct mvx_record *record)
{
	return record->type == MVX_REC_RESULT && (record->flags & MVX_TICK);
}

int mvx_follow_tick(struct mvx_thread *thread)
{
	const struct mvx_record *record = mvx_next_record(thread, MAX_SCHEDULE_TIMEOUT);

	if (IS_ERR(record))
		return PTR_ERR(record);
	if (is_tick(record))
		mvx_inbox_consume(thread);
	return 0;
}

/* The thread's next CALL record, or the call's result as an ERR_PTR(). */
const struct mvx_record *mvx_wait_for_call(struct mvx_thread *thread,
					   const struct mvx_point *point)
{
	const struct mvx_record *record;

	for (;;) {
		record = mvx_next_record(thread, thread->session->timeout);
		/* Only the leader knows whether its thread is merely stopped. */
		if (record == ERR_PTR(-ETIMEDOUT)) {
			mvx_report_stall(thread, point);
			continue;
		}
		if (IS_ERR(record) || record->type == MVX_REC_CALL)
			return record;
		if (is_tick(record)) {
			mvx_inbox_consume(thread);
			continue;
		}
		if (record->type == MVX_REC_DENIED) {
			if (mvx_take_denial(thread, record))
				return ERR_PTR(-EINTR);
			continue;
		}
		if (record->type != MVX_REC_SIGNAL)
			return ERR_PTR(mvx_out_of_step(thread));

		/* The leader unblocked signals where this variant did not. */
		if (point->id == MVX_CALL_FAULT) {
			mvx_inbox_consume(thread);
			continue;
		}
		mvx_signal_replay(thread, record);
		if (mvx_signal_is_armed(thread))
			return ERR_PTR(-ERESTARTNOINTR);
	}
}
