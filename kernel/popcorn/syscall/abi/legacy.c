// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that only x86-64 has. Most are older spellings, and each of those turns
 * into the very call that glibc makes on arm64 for the same C function.
 */

#include <linux/fcntl.h>
#include <linux/sched.h>
#include <linux/time.h>
#include <linux/uaccess.h>
#include <linux/utime.h>

#include "syscall/call.h"
#include "syscall/rows/rows.h"

#ifdef CONFIG_X86_64
#include <asm/prctl.h>

static int become(struct sc_call *call, int nr, const u64 *args)
{
	memcpy(call->args, args, sizeof(call->args));
	return nr;
}

/* The arguments are evaluated before any of them is replaced. */
#define BECOME(name, ...) become(call, __NR_##name, (u64[SC_MAX_ARGS]) { __VA_ARGS__ })
#define A(i)		(call->args[i])

#define RESPELL(old, new, ...)				\
static int respell_##old(struct sc_call *call)		\
{							\
	return BECOME(new, __VA_ARGS__);		\
}

RESPELL(open, openat, AT_FDCWD, A(0), A(1), A(2))
RESPELL(creat, openat, AT_FDCWD, A(0), O_WRONLY | O_CREAT | O_TRUNC, A(1))
RESPELL(stat, newfstatat, AT_FDCWD, A(0), A(1))
RESPELL(lstat, newfstatat, AT_FDCWD, A(0), A(1), AT_SYMLINK_NOFOLLOW)
RESPELL(access, faccessat, AT_FDCWD, A(0), A(1))
RESPELL(readlink, readlinkat, AT_FDCWD, A(0), A(1), A(2))
RESPELL(mkdir, mkdirat, AT_FDCWD, A(0), A(1))
RESPELL(mknod, mknodat, AT_FDCWD, A(0), A(1), A(2))
RESPELL(rmdir, unlinkat, AT_FDCWD, A(0), AT_REMOVEDIR)
RESPELL(unlink, unlinkat, AT_FDCWD, A(0))
RESPELL(link, linkat, AT_FDCWD, A(0), AT_FDCWD, A(1))
RESPELL(symlink, symlinkat, A(0), AT_FDCWD, A(1))
RESPELL(rename, renameat, AT_FDCWD, A(0), AT_FDCWD, A(1))
RESPELL(chmod, fchmodat, AT_FDCWD, A(0), A(1))
RESPELL(chown, fchownat, AT_FDCWD, A(0), A(1), A(2))
RESPELL(lchown, fchownat, AT_FDCWD, A(0), A(1), A(2), AT_SYMLINK_NOFOLLOW)
RESPELL(pipe, pipe2, A(0))
RESPELL(eventfd, eventfd2, A(0))
RESPELL(signalfd, signalfd4, A(0), A(1), A(2))
RESPELL(inotify_init, inotify_init1)
RESPELL(epoll_wait, epoll_pwait, A(0), A(1), A(2), A(3))
RESPELL(pause, ppoll)
RESPELL(getpgrp, getpgid)
RESPELL(fork, clone, SIGCHLD)
RESPELL(vfork, clone, CLONE_VM | CLONE_VFORK | SIGCHLD)

/* Argument @i of the new call is the scratch space. */
static u64 scratch_for(struct sc_call *call, int i)
{
	call->in_kernel |= BIT(i);
	return (unsigned long)call->scratch;
}

/* The last of the scratch space holds a word for the finish function. */
static s64 *kept(struct sc_call *call)
{
	return &call->scratch[ARRAY_SIZE(call->scratch) - 1].tv_sec;
}

static int respell_epoll_create(struct sc_call *call)
{
	return (int)A(0) > 0 ? BECOME(epoll_create1) : -EINVAL;
}

static long finish_dup2(struct sc_call *call, long ret)
{
	return ret < 0 ? ret : (u32)A(0);
}

static int respell_dup2(struct sc_call *call)
{
	if ((u32)A(0) != (u32)A(1))
		return BECOME(dup3, A(0), A(1));
	call->finish = finish_dup2;
	return BECOME(fcntl, A(0), F_GETFL);
}

static int respell_poll(struct sc_call *call)
{
	int ms = A(2);

	if (ms < 0)
		return BECOME(ppoll, A(0), A(1));
	call->scratch[0].tv_sec = ms / MSEC_PER_SEC;
	call->scratch[0].tv_nsec = ms % MSEC_PER_SEC * NSEC_PER_MSEC;
	return BECOME(ppoll, A(0), A(1), scratch_for(call, 2));
}

static long finish_select(struct sc_call *call, long ret)
{
	struct __kernel_old_timeval left = {
		.tv_sec = call->scratch[0].tv_sec,
		.tv_usec = call->scratch[0].tv_nsec / NSEC_PER_USEC,
	};

	/* With a timeout that is read-only, a restart would wait too long. */
	if (copy_to_user(u64_to_user_ptr((u64)*kept(call)), &left, sizeof(left)) &&
	    ret == -ERESTARTNOHAND)
		return -EINTR;
	return ret;
}

static int respell_select(struct sc_call *call)
{
	struct __kernel_old_timeval timeout;

	if (!A(4))
		return BECOME(pselect6, A(0), A(1), A(2), A(3));
	if (copy_from_user(&timeout, u64_to_user_ptr(A(4)), sizeof(timeout)))
		return -EFAULT;
	call->scratch[0].tv_sec = timeout.tv_sec + timeout.tv_usec / USEC_PER_SEC;
	call->scratch[0].tv_nsec = timeout.tv_usec % USEC_PER_SEC * NSEC_PER_USEC;
	*kept(call) = A(4);
	call->finish = finish_select;
	return BECOME(pselect6, A(0), A(1), A(2), A(3), scratch_for(call, 4));
}

/* Rounds to the nearest second, but never says that a running timer is off. */
static long finish_alarm(struct sc_call *call, long ret)
{
	const struct __kernel_old_itimerval *old = (void *)call->scratch;
	long seconds = old->it_value.tv_sec, us = old->it_value.tv_usec;

	return ret ?: seconds + (us >= USEC_PER_SEC / 2 || (us && !seconds));
}

static int respell_alarm(struct sc_call *call)
{
	struct __kernel_old_itimerval *timer = (void *)call->scratch;

	*timer = (struct __kernel_old_itimerval){ .it_value.tv_sec = (u32)A(0) };
	call->finish = finish_alarm;
	call->in_kernel = BIT(1) | BIT(2);
	return BECOME(setitimer, ITIMER_REAL, (unsigned long)timer, (unsigned long)timer);
}

static long finish_time(struct sc_call *call, long ret)
{
	__kernel_old_time_t __user *target = u64_to_user_ptr((u64)*kept(call));

	if (ret)
		return ret;
	if (target && put_user(call->scratch[0].tv_sec, target))
		return -EFAULT;
	return call->scratch[0].tv_sec;
}

static int respell_time(struct sc_call *call)
{
	*kept(call) = A(0);
	call->finish = finish_time;
	return BECOME(clock_gettime, CLOCK_REALTIME_COARSE, scratch_for(call, 1));
}

static int respell_utime(struct sc_call *call)
{
	struct utimbuf times;

	if (!A(1))
		return BECOME(utimensat, AT_FDCWD, A(0));
	if (copy_from_user(&times, u64_to_user_ptr(A(1)), sizeof(times)))
		return -EFAULT;
	call->scratch[0] = (struct __kernel_timespec){ .tv_sec = times.actime };
	call->scratch[1] = (struct __kernel_timespec){ .tv_sec = times.modtime };
	return BECOME(utimensat, AT_FDCWD, A(0), scratch_for(call, 2));
}

static int respell_futimesat(struct sc_call *call)
{
	struct __kernel_old_timeval times[2];
	int i;

	if (!A(2))
		return BECOME(utimensat, A(0), A(1));
	if (copy_from_user(times, u64_to_user_ptr(A(2)), sizeof(times)))
		return -EFAULT;
	for (i = 0; i < ARRAY_SIZE(times); i++) {
		if (times[i].tv_usec < 0 || times[i].tv_usec >= USEC_PER_SEC)
			return -EINVAL;
		call->scratch[i].tv_sec = times[i].tv_sec;
		call->scratch[i].tv_nsec = times[i].tv_usec * NSEC_PER_USEC;
	}
	return BECOME(utimensat, A(0), A(1), scratch_for(call, 2));
}

static int respell_utimes(struct sc_call *call)
{
	BECOME(futimesat, AT_FDCWD, A(0), A(1));
	return respell_futimesat(call);
}

/* glibc probes for shadow stacks with a number that Linux never assigned. */
#define ARCH_CET_STATUS	0x3001

static const struct sc_row arch_prctl_commands[] = {
	LOCAL_COMMAND(ARCH_SET_FS),
	LOCAL_COMMAND(ARCH_GET_FS),
	LOCAL_COMMAND(ARCH_SET_GS),
	LOCAL_COMMAND(ARCH_GET_GS),
	LOCAL_COMMAND(ARCH_GET_CPUID),
	LOCAL_COMMAND(ARCH_GET_XCOMP_SUPP),
	LOCAL_COMMAND(ARCH_GET_XCOMP_PERM),
	REFUSE_COMMAND(ARCH_CET_STATUS, EINVAL, SC_QUIET, REMOVED),
	REFUSE_COMMAND(ARCH_SHSTK_ENABLE, EINVAL, SC_QUIET, ONE_ISA),
	REFUSE_COMMAND(ARCH_SHSTK_STATUS, EINVAL, SC_QUIET, ONE_ISA),
	{}
};

#define LEGACY(call)	ANY_ROW(#call, __NR_##call, .respell = respell_##call)
#endif /* CONFIG_X86_64 */

const struct sc_row sc_legacy_rows[] = {
#ifdef CONFIG_X86_64
	LEGACY(access),
	LEGACY(alarm),
	LEGACY(chmod),
	LEGACY(chown),
	LEGACY(creat),
	LEGACY(dup2),
	LEGACY(epoll_create),
	LEGACY(epoll_wait),
	LEGACY(eventfd),
	ANY_ROW("fork", __NR_fork, .respell = respell_fork, TRAITS(SC_REMAPS | DOES(CLONE))),
	LEGACY(futimesat),
	LEGACY(getpgrp),
	LEGACY(inotify_init),
	LEGACY(lchown),
	LEGACY(link),
	LEGACY(lstat),
	LEGACY(mkdir),
	LEGACY(mknod),
	LEGACY(open),
	LEGACY(pause),
	LEGACY(pipe),
	LEGACY(poll),
	LEGACY(readlink),
	LEGACY(rename),
	LEGACY(rmdir),
	LEGACY(select),
	LEGACY(signalfd),
	LEGACY(stat),
	LEGACY(symlink),
	LEGACY(time),
	LEGACY(unlink),
	LEGACY(utime),
	LEGACY(utimes),
	LEGACY(vfork),

	MULTIPLEX(arch_prctl, EINVAL, by_arg0, arch_prctl_commands),
	/* A tracer's return probe calls this, and any other caller gets SIGILL. */
	CALL(uretprobe, LOCAL, DOES(PROBE_RETURN)),

	REFUSE(getdents, ENOSYS, 0, "arm64 has no call with its layout; libc uses getdents64"),
	REFUSE(ustat, ENOSYS, 0, ONE_ISA),
	REFUSE(sysfs, ENOSYS, 0, ONE_ISA),
	REFUSE(modify_ldt, ENOSYS, 0, "it would let a variant run 16-bit and 32-bit code"),
	REFUSE(iopl, EPERM, 0, "port I/O needs no system call, so nothing would compare it"),
	REFUSE(ioperm, EPERM, 0, "port I/O needs no system call, so nothing would compare it"),
	REFUSE(uselib, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(_sysctl, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(create_module, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(get_kernel_syms, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(query_module, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(getpmsg, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(putpmsg, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(afs_syscall, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(tuxcall, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(security, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(vserver, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(set_thread_area, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(get_thread_area, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(epoll_ctl_old, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(epoll_wait_old, ENOSYS, SC_QUIET, REMOVED),
#endif
	{}
};
