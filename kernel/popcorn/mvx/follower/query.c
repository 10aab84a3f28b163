// SPDX-License-Identifier: GPL-2.0
/*
 * Moving the leader's queries from the stream to those that are passed over, and from there to
 * the follower; see mvx/tolerate/passed.c. A function that returns an error returns -EINTR.
 */

#include <linux/slab.h>

#include "mvx/follower/inbox.h"
#include "mvx/follower/mismatch.h"
#include "mvx/follower/query.h"
#include "mvx/follower/share/view.h"
#include "mvx/stop.h"

static bool differs(struct mvx_thread *thread, const struct mvx_point *point,
		    const struct mvx_record *call, struct mvx_difference *difference)
{
	struct sc_field fields[SC_MAX_FIELDS];
	struct mvx_point theirs = mvx_read_point(call, fields);

	return mvx_compare(thread, point, &theirs, difference);
}

static bool is_same(struct mvx_thread *thread, const struct mvx_record *call)
{
	struct mvx_point point = mvx_point_of(&thread->call);
	struct mvx_difference difference;

	return ((const struct mvx_call *)mvx_body(call))->id == point.id &&
	       call->thread == thread->id && !differs(thread, &point, call, &difference);
}

/* Report @point against @call, or against an earlier query that had to find a partner. */
int mvx_report_unmatched(struct mvx_thread *thread, const struct mvx_point *point,
			 const struct mvx_record *call)
{
	struct mvx_difference difference;

	call = mvx_passed_trace(&thread->process->passed) ?: call;
	/* If they look the same, another file is behind the descriptor. */
	if (!differs(thread, point, call, &difference))
		difference = (struct mvx_difference){ point->nr_fields ? point->fields : NULL, -1 };
	difference.final = true;
	mvx_report_mismatch(thread, point, call, &difference);
	return -EINTR;
}

/* Under strict, the leader makes a query only once the follower is at one too. */
bool mvx_may_pass(const struct mvx_record *call, bool at_query)
{
	const struct sc_row *row = sc_row_by_id(((const struct mvx_call *)mvx_body(call))->id);

	return (call->flags & MVX_QUERY) &&
	       (at_query || !(call->flags & MVX_STRICT) || (row && row->action == SC_DO_RANDOM));
}

static struct mvx_record *keep(struct mvx_thread *thread, const struct mvx_record *record)
{
	struct mvx_record *copy;

	if (IS_ERR(record))
		return NULL;
	copy = kvmemdup(record, record->size, GFP_KERNEL_ACCOUNT);
	if (!copy) {
		mvx_out_of_memory(thread);
		return NULL;
	}
	/* A SIGNAL record after it is taken as one that came between calls. */
	copy->flags &= ~MVX_SIGNALLED;
	mvx_inbox_consume(thread);
	return copy;
}

/* Consume the query @record and its RESULT. The coarse clock moves only if that is claimed. */
int mvx_pass_over(struct mvx_thread *thread, const struct mvx_record *record)
{
	struct mvx_process *process = thread->process;
	unsigned int readings = process->clock_readings;
	bool may_borrow = follower_of(thread)->may_borrow;
	struct mvx_record *call, *result = NULL;
	u64 clock = process->clock;

	WRITE_ONCE(follower_of(thread)->may_borrow, false);
	call = keep(thread, record);
	if (call)
		result = keep(thread, mvx_expect(thread, MVX_REC_RESULT));
	WRITE_ONCE(follower_of(thread)->may_borrow, may_borrow);
	if (result && mvx_is_passable(call)) {
		process->clock = clock;
		process->clock_readings = readings;
	}
	if (result && !mvx_passed_add(&process->passed, call, result))
		return 0;
	if (result)
		mvx_out_of_memory(thread);
	kvfree(call);
	kvfree(result);
	return -EINTR;
}

/* A futex wait reads its word while it has @record in hand. */
static bool look_past(struct mvx_thread *thread, const struct mvx_record *record)
{
	if (record->type != MVX_REC_CALL || !mvx_is_passable(record) ||
	    !mvx_may_pass(record, false) || mvx_passed_is_full(&thread->process->passed) ||
	    (thread->in_call && thread->call.row->action == SC_DO_FUTEX_WAIT))
		return false;
	/* After an error the thread is dying, and gets no further record. */
	mvx_pass_over(thread, record);
	return true;
}

/* A fault in shared memory. The leader may have made queries on its way there. */
void mvx_follow_to_shared(struct mvx_thread *thread, struct mvx_object *object, pgoff_t index)
{
	mvx_follow_shared(thread, object, index, look_past);
}

/* The RESULT for the thread's call, which the caller is to kvfree(); or NULL. */
struct mvx_record *mvx_claim(struct mvx_thread *thread)
{
	struct mvx_record *record = mvx_passed_claim(&thread->process->passed, thread, &thread->call,
						     is_same);

	if (record && !(record->flags & MVX_TIMELESS))
		mvx_begin_stretch(thread, ((const struct mvx_result *)mvx_body(record))->clock);
	return record;
}

/* The thread is at @point, and will claim none of the queries that have been passed over. */
int mvx_settle(struct mvx_thread *thread, const struct mvx_point *point)
{
	const struct mvx_record *obstacle;

	if (likely(!mvx_has_passed(thread)))
		return 0;
	obstacle = mvx_passed_settle(&thread->process->passed, thread->session);
	return obstacle ? mvx_report_unmatched(thread, point, obstacle) : 0;
}

/* @call is @point. Check that the same files stand behind its descriptors. */
int mvx_agree_to(struct mvx_thread *thread, const struct mvx_point *point,
		 const struct mvx_record *call)
{
	struct mvx_difference difference = { .offset = -1, .final = true };

	if (mvx_settle(thread, point))
		return -EINTR;
	difference.field = mvx_strays_screen(&thread->process->passed.strays, &thread->call, point);
	if (likely(!difference.field))
		return 0;
	mvx_report_mismatch(thread, point, call, &difference);
	return -EINTR;
}
