// SPDX-License-Identifier: GPL-2.0
/* Calls on scheduling, and futexes. */

#include <uapi/linux/futex.h>
#include <uapi/linux/popcorn.h>
#include <uapi/linux/sched/types.h>

#include "syscall/rows/rows.h"

#define PI		"the kernel would write thread ids to one variant's memory"
#define WAITERS		"its list mixes addresses with values; callers fall back to futex"

static u64 by_futex_command(const u64 *args)
{
	return (u32)args[1] & FUTEX_CMD_MASK;
}

/* The handler reads the futex word in place, and none of these writes it. */
static const struct sc_row futex_commands[] = {
	COMMAND(FUTEX_WAIT, INPUT, SC_SLEEPS | DOES(FUTEX_WAIT), ADDRESS, INT, INT, IN_TIMESPEC),
	COMMAND(FUTEX_WAIT_BITSET, INPUT, SC_SLEEPS | DOES(FUTEX_WAIT),
		ADDRESS, INT, INT, IN_TIMESPEC, UNUSED, INT),
	COMMAND(FUTEX_WAKE, INPUT, DOES(FUTEX_WAKE), ADDRESS, INT, INT),
	COMMAND(FUTEX_WAKE_BITSET, INPUT, DOES(FUTEX_WAKE), ADDRESS, INT, INT, UNUSED, UNUSED, INT),
	COMMAND(FUTEX_REQUEUE, INPUT, 0, ADDRESS, INT, INT, INT, ADDRESS),
	COMMAND(FUTEX_CMP_REQUEUE, INPUT, 0, ADDRESS, INT, INT, INT, ADDRESS, INT),
	REFUSE_COMMAND(FUTEX_WAKE_OP, ENOSYS, 0, "the kernel would write to one variant's memory"),
	/* MVX makes these out of waits and wakes; see mvx/calls/futex.c. */
	COMMAND(FUTEX_LOCK_PI, INPUT, SC_SLEEPS | DOES(PI_LOCK), ADDRESS, INT, UNUSED, IN_TIMESPEC),
	COMMAND(FUTEX_LOCK_PI2, INPUT, SC_SLEEPS | DOES(PI_LOCK),
		ADDRESS, INT, UNUSED, IN_TIMESPEC),
	COMMAND(FUTEX_TRYLOCK_PI, INPUT, DOES(PI_LOCK), ADDRESS, INT),
	COMMAND(FUTEX_UNLOCK_PI, INPUT, DOES(PI_UNLOCK), ADDRESS, INT),
	REFUSE_COMMAND(FUTEX_WAIT_REQUEUE_PI, ENOSYS, 0, PI),
	REFUSE_COMMAND(FUTEX_CMP_REQUEUE_PI, ENOSYS, 0, PI),
	/* See mvx/parallel.c. */
	COMMAND(POPCORN_FUTEX_LOG, INPUT, DOES(GET_LOG), UNUSED, INT),
	COMMAND(POPCORN_FUTEX_ATOMIC, INPUT, DOES(ATOMIC), UNUSED, INT),
	COMMAND(POPCORN_FUTEX_KEEP_TURN, INPUT, DOES(KEEP_TURN), UNUSED, INT),
	{}
};

const struct sc_row sc_sched_rows[] = {
	MULTIPLEX(futex, ENOSYS, by_futex_command, futex_commands),
	CALL(futex_wait, INPUT, SC_SLEEPS, ADDRESS, LONG, LONG, INT, IN_TIMESPEC, INT),
	CALL(futex_wake, INPUT, 0, ADDRESS, LONG, INT, INT),
	REFUSE(futex_waitv, ENOSYS, SC_QUIET, WAITERS),
	REFUSE(futex_requeue, ENOSYS, SC_QUIET, WAITERS),

	CALL(sched_yield, INPUT, SC_SLEEPS | DOES(YIELD)),
	CALL(getcpu, INPUT, SC_QUERY, OUT(u32), OUT(u32)),
	CALL(sched_getaffinity, INPUT, SC_QUERY, INT, INT, OUT_BYTES(1)),
	CALL(sched_setaffinity, OUTPUT, 0, INT, INT, IN_BYTES(1)),
	/* A struct sched_param is one int. */
	CALL(sched_getparam, INPUT, SC_QUERY, INT, OUT(int)),
	CALL(sched_setparam, OUTPUT, 0, INT, IN(int)),
	CALL(sched_getscheduler, INPUT, SC_QUERY, INT),
	CALL(sched_setscheduler, OUTPUT, 0, INT, INT, IN(int)),
	CALL(sched_getattr, INPUT, 0, INT, OUT_SELF_SIZED(2), INT, INT),
	CALL(sched_setattr, OUTPUT, 0, INT, PREFIXED(SC_READS, 0, SCHED_ATTR_SIZE_VER0), INT),
	CALL(sched_get_priority_max, INPUT, SC_QUERY, INT),
	CALL(sched_get_priority_min, INPUT, SC_QUERY, INT),
	CALL(sched_rr_get_interval, INPUT, 0, INT, OUT_TIMESPEC),
	CALL(getpriority, INPUT, SC_QUERY, INT, INT),
	CALL(setpriority, OUTPUT, 0, INT, INT, INT),
	CALL(ioprio_get, INPUT, 0, INT, INT),
	CALL(ioprio_set, OUTPUT, 0, INT, INT, INT),
	{}
};
