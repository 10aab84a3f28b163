// SPDX-License-Identifier: GPL-2.0
/*
 * CLOCK_MONOTONIC_COARSE. Allocators such as jemalloc read it after some number
 * of allocations that depends on addresses, so its readings cannot be compared.
 * Every RESULT carries the leader's reading, and each variant answers from that.
 *
 * A program that makes no other calls must still see time pass. So after a run of
 * readings the leader sends a RESULT of its own, which a follower need not use.
 */

#include <linux/time_namespace.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "mvx/arbiter.h"
#include "mvx/calls/clock.h"
#include "mvx/follower/inbox.h"

/* On a leader, for the RESULT that it is writing. */
u64 mvx_clock_sample(struct mvx_process *process)
{
	struct timespec64 now;

	ktime_get_coarse_ts64(&now);
	timens_add_monotonic(&now);
	process->clock_readings = 0;
	process->clock = timespec64_to_ns(&now);
	return process->clock;
}

/* On a follower, for the RESULT that it is consuming. */
void mvx_clock_take(struct mvx_process *process, const struct mvx_record *result)
{
	const struct mvx_result *body = mvx_body(result);

	process->clock_readings = 0;
	process->clock = body->clock;
}

static int tick(struct mvx_thread *thread)
{
	const struct mvx_record *record;

	if (thread->session->leads)
		return mvx_write_result(thread, 0, MVX_TICK, NULL, 0);

	record = mvx_inbox_peek(thread, MAX_SCHEDULE_TIMEOUT);
	if (IS_ERR(record))
		return PTR_ERR(record);
	if (mvx_is_tick(record))
		mvx_inbox_consume(thread);
	return 0;
}

/* Returns whether the thread's call reads this clock, and has run. */
bool mvx_clock_call(struct mvx_thread *thread, long *ret)
{
	struct mvx_process *process = thread->process;
	const struct sc_call *call = &thread->call;
	struct timespec64 now;

	if (call->nr != __NR_clock_gettime || (int)call->args[0] != CLOCK_MONOTONIC_COARSE)
		return false;

	*ret = 0;
	if (!process->clock || ++process->clock_readings >= MVX_CLOCK_READINGS)
		*ret = tick(thread);
	now = ns_to_timespec64(process->clock);
	*ret = *ret ?: put_timespec64(&now, u64_to_user_ptr(call->args[1]));
	return true;
}
