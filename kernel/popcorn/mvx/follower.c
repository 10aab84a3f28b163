// SPDX-License-Identifier: GPL-2.0
/* The follower's side of a compared call: check it, and take the leader's result. */

#include <linux/slab.h>

#include "arbiter.h"
#include "clock.h"
#include "compare.h"
#include "inbox.h"
#include "reorder.h"
#include "report.h"
#include "signal.h"
#include "tempname.h"

/* The leader's records do not fit the call that both agreed on. */
int mvx_out_of_step(struct mvx_thread *thread)
{
	mvx_lose(thread->session, "the follower on node %d got a record out of step; check that both nodes run the same release",
		 link_this_node());
	return -EINTR;
}

/* The thread's next record, which must be of @type, or ERR_PTR(-EINTR). */
const struct mvx_record *mvx_expect(struct mvx_thread *thread, enum mvx_record_type type)
{
	const struct mvx_record *record = mvx_inbox_peek(thread, MAX_SCHEDULE_TIMEOUT);

	if (!IS_ERR(record) && record->type != type)
		return ERR_PTR(mvx_out_of_step(thread));
	return record;
}

/* The thread's next CALL record, or the call's result as an ERR_PTR(). */
const struct mvx_record *mvx_wait_for_call(struct mvx_thread *thread,
					   const struct mvx_point *point)
{
	const struct mvx_record *record;

	for (;;) {
		record = mvx_inbox_peek(thread, thread->session->timeout);
		/* Only the leader knows whether its thread is merely stopped. */
		if (record == ERR_PTR(-ETIMEDOUT)) {
			mvx_report_stall(thread, point);
			continue;
		}
		if (IS_ERR(record) || record->type == MVX_REC_CALL)
			return record;
		if (mvx_is_tick(record)) {
			mvx_inbox_consume(thread);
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

/* Consume a call of the leader's that has no effect, and its result. */
static int skip_call(struct mvx_thread *thread)
{
	mvx_inbox_consume(thread);
	if (IS_ERR(mvx_expect(thread, MVX_REC_RESULT)))
		return -EINTR;
	/* A SIGNAL record after it is taken as one that came between calls. */
	mvx_inbox_consume(thread);
	return 0;
}

/* With @query set, it may also return this: the call is for mvx_reorder(). */
#define OUT_OF_ORDER	(-EDEADLK)

static int follow_point(struct mvx_thread *thread, const struct mvx_point *point, bool query)
{
	struct mvx_process *process = thread->process;
	struct sc_field fields[SC_MAX_FIELDS];
	struct mvx_difference difference;
	const struct mvx_record *record;
	struct mvx_point theirs;

	if (unlikely(thread->nr_passed))
		return query ? OUT_OF_ORDER : mvx_report_unmatched(thread, point);

	for (;;) {
		record = mvx_wait_for_call(thread, point);
		if (IS_ERR(record))
			return PTR_ERR(record);
		theirs = mvx_read_point(record, fields);
		if (!mvx_compare(thread, point, &theirs, &difference))
			break;

		if (query && (record->flags & MVX_QUERY))
			return OUT_OF_ORDER;
		if (mvx_is_redraw(point, &theirs))
			return sc_native(thread->call.nr, thread->call.args);
		if (!mvx_is_redraw(&theirs, point)) {
			mvx_report_mismatch(thread, point, record, &difference);
			return -EINTR;
		}
		if (skip_call(thread))
			return -EINTR;
	}
	process->loading = false;
	WRITE_ONCE(process->calls, process->calls + 1);
	mvx_inbox_consume(thread);
	return 0;
}

/* Returns 0 if the leader reached the same point, else the call's result. */
int mvx_follow_point(struct mvx_thread *thread, const struct mvx_point *point)
{
	return follow_point(thread, point, false);
}

static void remember(struct mvx_thread *thread, long ret)
{
	const struct sc_call *call = &thread->call;

	thread->past[thread->nr_past++ % MVX_HISTORY] = (struct mvx_past_call){
		.name = sc_row_by_number(call->nr)->name,
		.fd = call->row->args[0].kind == SC_FD ? (int)call->args[0] : -1,
		.ret = ret,
	};
}

static long apply_result(struct mvx_thread *thread, const struct mvx_record *record,
			 bool *more)
{
	const struct mvx_result *result = mvx_body(record);
	bool signalled = record->flags & MVX_SIGNALLED;
	struct sc_bytes outputs[SC_MAX_OUTPUTS];
	struct sc_call *call = &thread->call;
	long ret = result->ret;

	*more = record->flags & MVX_MORE;
	mvx_read_outputs(record, outputs);
	if (sc_check_outputs(call, outputs, result->nr_outputs) ||
	    (*more && !call->partial) || (sc_interrupted(ret) && !signalled))
		return mvx_out_of_step(thread);
	if (sc_apply(call, &ret, outputs))
		return mvx_out_of_memory(thread);
	/* Whether it works here matters only to this variant's dynamic loader. */
	if ((call->row->flags & SC_MIRRORED) && ret >= 0)
		sc_run(call);
	remember(thread, ret);
	return ret;
}

static long take_result(struct mvx_thread *thread, const struct mvx_record *record,
			bool *more)
{
	bool signalled = record->flags & MVX_SIGNALLED;
	long ret = apply_result(thread, record, more);

	if (mvx_stopped(thread->session))
		return -EINTR;
	mvx_inbox_consume(thread);

	if (signalled) {
		record = mvx_expect(thread, MVX_REC_SIGNAL);
		if (IS_ERR(record))
			return PTR_ERR(record);
		mvx_signal_replay(thread, record);
	}
	return ret;
}

static long take_out_of_order(struct mvx_thread *thread, const struct mvx_point *point,
			      bool *more)
{
	struct mvx_record *result = mvx_reorder(thread, point);
	long ret;

	if (IS_ERR(result))
		return PTR_ERR(result);
	thread->process->loading = false;
	WRITE_ONCE(thread->process->calls, thread->process->calls + 1);
	ret = apply_result(thread, result, more);
	kvfree(result);
	return ret;
}

/* Follow the thread's captured call. *@more: go on with its next part. */
long mvx_follow(struct mvx_thread *thread, bool *more)
{
	struct mvx_point point = mvx_point_of(&thread->call);
	const struct mvx_record *record;
	int err, nr = thread->call.nr;

	err = follow_point(thread, &point, mvx_is_query(&thread->call));
	if (unlikely(err == OUT_OF_ORDER))
		return take_out_of_order(thread, &point, more);
	while (!err) {
		record = mvx_inbox_peek(thread, MAX_SCHEDULE_TIMEOUT);
		if (IS_ERR(record))
			return PTR_ERR(record);

		if (record->type == MVX_REC_RESULT)
			return take_result(thread, record, more);
		if (record->type == MVX_REC_FORK && nr == __NR_clone)
			err = mvx_follow_fork(thread, record);
		else if (record->type != MVX_REC_EXEC ||
			 (nr != __NR_execve && nr != __NR_execveat))
			err = mvx_out_of_step(thread);
		/* If this variant cannot exec, the leader's exec fails too. */
		else if (!mvx_follow_exec(thread, record))
			return 0;
	}
	return err;
}
