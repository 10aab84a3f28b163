// SPDX-License-Identifier: GPL-2.0
/* The system call hook: from a thread's registers to its call's treatment. */

#include <linux/sched/signal.h>

#include "mvx/call.h"
#include "mvx/calls/clock.h"
#include "mvx/calls/directory.h"
#include "mvx/calls/exit.h"
#include "mvx/calls/futex.h"
#include "mvx/calls/identity.h"
#include "mvx/calls/loader.h"
#include "mvx/calls/mmsg.h"
#include "mvx/calls/order.h"
#include "mvx/calls/private.h"
#include "mvx/calls/sandbox.h"
#include "mvx/calls/segment.h"
#include "mvx/calls/select.h"
#include "mvx/calls/signal.h"
#include "mvx/dispatch.h"
#include "mvx/image/heap.h"
#include "mvx/memory/mmap.h"
#include "mvx/parallel.h"
#include "mvx/report.h"
#include "mvx/signal.h"

/* The calls that need more than their class says. */
static long (*const handlers[SC_NR_ACTIONS])(struct mvx_thread *thread) = {
	[SC_DO_OPEN]		= mvx_open,
	[SC_DO_LIST]		= mvx_getdents,
	[SC_DO_CHROOT]		= mvx_chroot,
	[SC_DO_MANY_MESSAGES]	= mvx_mmsg,
	[SC_DO_SELECT]		= mvx_select,
	[SC_DO_MMAP]		= mvx_mmap,
	[SC_DO_MPROTECT]	= mvx_mprotect,
	[SC_DO_MADVISE]		= mvx_madvise,
	[SC_DO_MSYNC]		= mvx_msync,
	[SC_DO_SHMAT]		= mvx_shmat,
	[SC_DO_SHMDT]		= mvx_shmdt,
	[SC_DO_EXIT]		= mvx_exit_call,
	[SC_DO_EXIT_GROUP]	= mvx_exit_call,
	[SC_DO_SET_TID]		= mvx_set_tid_address,
	[SC_DO_GET_ID]		= mvx_get_id,
	[SC_DO_SET_ID]		= mvx_set_id,
	[SC_DO_CONFINE]		= mvx_confine,
	[SC_DO_PI_LOCK]		= mvx_lock_pi,
	[SC_DO_PI_UNLOCK]	= mvx_unlock_pi,
	[SC_DO_GET_LOG]		= mvx_get_log,
	[SC_DO_KEEP_TURN]	= mvx_keep_turn,
	[SC_DO_SIGACTION]	= mvx_sigaction,
	[SC_DO_SIGMASK]		= mvx_change_mask,
	[SC_DO_SIGRETURN]	= mvx_change_mask,
	[SC_DO_READ_CLOCK]	= mvx_read_clock,
	[SC_DO_READ_TIME]	= mvx_read_clock,
};

static long run_call(struct mvx_thread *thread, struct pt_regs *regs, int nr)
{
	bool may_be_own = mvx_in_loader(thread, regs) || mvx_may_be_private(&thread->call);
	const struct sc_row *row = thread->call.row;
	long ret;

	/* Capturing needs no turn. */
	if (likely(!may_be_own && !handlers[row->action] && row->class > SC_LOCAL))
		return mvx_capture(thread) ?: mvx_enter_call(thread) ?: mvx_captured_call(thread);

	ret = mvx_enter_call(thread);
	if (ret || (may_be_own && mvx_loader_call(thread, regs, nr, &ret)))
		return ret;
	if (row->class == SC_REFUSED) {
		mvx_report_refusal(thread);
		return -row->error;
	}
	if (handlers[row->action])
		return handlers[row->action](thread);
	if (row->class == SC_LOCAL)
		return popcorn_native_syscall(regs, nr);
	return mvx_compared_call(thread);
}

static long decode_and_run(struct mvx_thread *thread, struct pt_regs *regs, int nr)
{
	struct sc_call *call = &thread->call;
	long (*finish)(struct sc_call *call, long ret);
	long ret;

	ret = sc_decode(call, regs, nr);
	if (ret)
		return ret;
	if (!call->row) {
		mvx_report_unsupported(thread, MVX_UNKNOWN_CALL, "unknown",
				       "call %d has no row in the table", nr);
		return -ENOSYS;
	}

	finish = call->finish;
	ret = run_call(thread, regs, nr);
	return finish ? finish(call, ret) : ret;
}

/*
 * A tracer has attached, and the call was restarted here, where it saw no entry. It would
 * take the exit for one, and every later entry for an exit.
 */
static void hide_exit(struct mvx_thread *thread)
{
	clear_syscall_work(SYSCALL_TRACE);
	thread->hides_exit = true;
	popcorn_task_queue_start(current);
}

/* A view closes with its last piece, which must be the same thread's in every variant. */
static void close_unmapped(struct mvx_thread *thread)
{
	struct mvx_point point = { sc_call_id(thread->call.nr) };

	if (mvx_enter(thread))
		return;
	if (mvx_is_parallel(thread) &&
	    (!xchg(&thread->process->views->unmapped, false) || mvx_announce(thread, &point)))
		return;
	thread->role->unmapped(thread);
}

long mvx_syscall(struct pt_regs *regs, int nr, bool compat)
{
	bool traced = test_syscall_work(SYSCALL_TRACE);
	struct mvx_thread *thread = mvx_current();
	long ret;

	/* A negative number has the x32 bit set, and no row. */
	if (compat && nr >= 0) {
		mvx_report_unsupported(thread, MVX_COMPAT_CALL, "compat",
				       "32-bit, x32 and vsyscall entries are refused");
		return -ENOSYS;
	}

	thread->entries++;
	if (mvx_is_parallel(thread) && mvx_local_futex(thread, regs, nr, &ret))
		return ret;
	mvx_notice_signals(thread);
	if (unlikely(thread->process->heap_entry))
		mvx_take_heap_answer(thread->process);
	WRITE_ONCE(thread->in_call, true);
	ret = decode_and_run(thread, regs, nr);

	/* An exec makes another thread. */
	thread = mvx_current();
	if (unlikely(READ_ONCE(thread->process->views->unmapped)) && !thread->successor)
		close_unmapped(thread);
	mvx_leave(thread);
	if (unlikely(test_syscall_work(SYSCALL_TRACE)) && !traced)
		hide_exit(thread);
	WRITE_ONCE(thread->in_call, false);
	return ret;
}
