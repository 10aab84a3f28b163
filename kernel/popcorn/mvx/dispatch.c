// SPDX-License-Identifier: GPL-2.0
/* The system call hook: from a thread's registers to its call's treatment. */

#include <linux/sched/signal.h>

#include "mvx/arbiter.h"
#include "mvx/calls/clock.h"
#include "mvx/calls/identity.h"
#include "mvx/calls/loader.h"
#include "mvx/report.h"
#include "mvx/signal.h"

/* Returns 0, or the call's result. */
static int capture(struct mvx_thread *thread)
{
	int err = sc_capture(&thread->call);

	return err == -ENOMEM ? mvx_out_of_memory(thread) : err;
}

static int meet(struct mvx_thread *thread, const struct mvx_point *point, bool wait)
{
	if (thread->session->leads)
		return mvx_lead_point(thread, point, wait);
	return mvx_follow_point(thread, point);
}

/* Returns 0 once both variants have reached @point, else the call's result. */
int mvx_agree(struct mvx_thread *thread, const struct mvx_point *point)
{
	return meet(thread, point, true);
}

/* The same for an input, where the leader need not wait. */
int mvx_announce(struct mvx_thread *thread, const struct mvx_point *point)
{
	return meet(thread, point, false);
}

/* For a call that each variant then runs for itself. @wait: it is no input. */
int mvx_meet_at_call(struct mvx_thread *thread, bool wait)
{
	struct mvx_point point;
	int err = capture(thread);

	if (err)
		return err;
	point = mvx_point_of(&thread->call);
	return meet(thread, &point, wait);
}

/* A successful exec may free the thread before this returns. */
long mvx_compared_call(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;
	size_t done = 0;
	bool more;
	long ret;

	do {
		call->done = done;
		more = false;
		ret = capture(thread);
		if (ret)
			break;
		if (mvx_opens_own_maps(call))
			return mvx_open_own_maps(thread);

		ret = thread->session->leads ? mvx_lead(thread, &more) :
					       mvx_follow(thread, &more);
		if (ret < 0)
			break;
		done += ret;
	} while (more && ret == call->part);

	return done ?: ret;
}

static long change_mask(struct mvx_thread *thread, struct pt_regs *regs, int nr)
{
	sigset_t before = current->blocked;
	long ret = popcorn_native_syscall(regs, nr);

	mvx_signals_unblocked(thread, &before);
	return ret;
}

static long run_call(struct mvx_thread *thread, struct pt_regs *regs, int nr)
{
	struct sc_call *call = &thread->call;
	long ret;

	if (mvx_loader_call(thread, regs, nr, &ret) || mvx_identity_call(thread, &ret) ||
	    mvx_clock_call(thread, &ret))
		return ret;

	switch (call->nr) {
	case __NR_mmap:
		return mvx_mmap(thread);
	case __NR_mprotect:
		return mvx_mprotect(thread);
	case __NR_rt_sigprocmask:
	case __NR_rt_sigreturn:
		return change_mask(thread, regs, nr);
	case __NR_set_tid_address:
		popcorn_native_syscall(regs, nr);
		return thread->tid;
	case __NR_getdents64:
		return mvx_getdents(thread);
	case __NR_pselect6:
		return mvx_select(thread);
	case __NR_sendmmsg:
	case __NR_recvmmsg:
		return mvx_mmsg(thread);
	case __NR_exit:
	case __NR_exit_group:
		return mvx_exit_call(thread);
	case __NR_chroot:
		ret = mvx_compared_call(thread);
		thread->process->jailed |= !ret;
		return ret;
	}

	switch (call->row->class) {
	case SC_REFUSED:
		mvx_report_refusal(thread);
		return -call->row->error;
	case SC_LOCAL:
		return popcorn_native_syscall(regs, nr);
	default:
		return mvx_compared_call(thread);
	}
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

long mvx_syscall(struct pt_regs *regs, int nr, bool compat)
{
	struct mvx_thread *thread = mvx_current();
	long ret;

	/* A negative number has the x32 bit set, and no row. */
	if (compat && nr >= 0) {
		mvx_report_unsupported(thread, MVX_COMPAT_CALL, "compat",
				       "32-bit, x32 and vsyscall entries are refused");
		return -ENOSYS;
	}

	mvx_notice_signals(thread);
	WRITE_ONCE(thread->in_call, true);
	ret = decode_and_run(thread, regs, nr);
	WRITE_ONCE(mvx_current()->in_call, false);
	return ret;
}
