// SPDX-License-Identifier: GPL-2.0
/*
 * Older spellings. x86-64 makes the old call itself while arm64 calls the C
 * function, so each case passes protected only if the two become the same call.
 */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <utime.h>

#include "check.h"
#include "kselftest_harness.h"

#ifdef __x86_64__
#include <asm/prctl.h>

#define OLD(name, ...)			syscall(SYS_##name, ##__VA_ARGS__)
#define OLD_OR(modern, name, ...)	OLD(name, ##__VA_ARGS__)
#else
#define OLD(name, ...)			name(__VA_ARGS__)
#define OLD_OR(modern, name, ...)	(modern)
#endif

CASE(names)
{
	struct stat status;
	char text[8];

	EQ(4, write(OK(OLD(creat, "file", 0600)), "text", 4));
	TRUE(holds(OK(OLD(open, "file", O_RDONLY | O_NOFOLLOW, 0)), "text"));
	OK(OLD(link, "file", "hard"));
	OK(OLD(rename, "hard", "moved"));
	OK(OLD(symlink, "moved", "soft"));
	EQ(5, OLD(readlink, "soft", text, sizeof(text)));
	SAME("moved", text);
	OK(OLD(chmod, "soft", 0640));
	OK(OLD(chown, "soft", 1, 2));
	OK(OLD(lchown, "soft", 3, 4));
	OK(OLD(stat, "soft", &status));
	TRUE(status.st_mode == (S_IFREG | 0640) && status.st_uid == 1 && status.st_nlink == 2);
	OK(OLD(lstat, "soft", &status));
	TRUE(S_ISLNK(status.st_mode) && status.st_gid == 4);
	OK(OLD(mknod, "fifo", S_IFIFO | 0600, 0));
	OK(OLD(unlink, "fifo"));
	OK(OLD(mkdir, "directory", 0700));
	OK(OLD(access, "directory", X_OK));
	OK(OLD(rmdir, "directory"));
	FAILS(ENOENT, OLD(access, "directory", F_OK));
}

CASE(file_times)
{
	struct timeval times[] = { { 3, 4 }, { 5, 6 } };

	file_with("file", "");
	OK(OLD(utime, "file", &(struct utimbuf){ 1, 2 }));
	EQ(2, status_of("file").st_mtime);
	OK(OLD(utimes, "file", times));
	EQ(6000, status_of("file").st_mtim.tv_nsec);
	times[0].tv_sec = 7;
	OK(OLD(futimesat, AT_FDCWD, "file", times));
	EQ(7, status_of("file").st_atime);
	OK(OLD(utime, "file", NULL));
	OK(OLD(utimes, "file", NULL));
	TRUE(status_of("file").st_mtime > 7);
}

CASE(descriptors)
{
	sigset_t set = block(SIGUSR1);
	struct signalfd_siginfo info;
	eventfd_t count;
	int fd;

	fd = OK(OLD_OR(eventfd(3, 0), eventfd, 3));
	EQ(40, OLD(dup2, fd, 40));
	EQ(40, OLD(dup2, 40, 40));
	FAILS(EBADF, OLD(dup2, 41, 41));
	OK(eventfd_read(40, &count));
	EQ(3, count);
	fd = OK(OLD_OR(signalfd(-1, &set, 0), signalfd, -1, &set, 8L));
	OK(raise(SIGUSR1));
	EQ(sizeof(info), read(fd, &info, sizeof(info)));
	OK(inotify_add_watch(OK(OLD(inotify_init)), ".", IN_CREATE));
}

CASE(waiting)
{
	struct epoll_event event = { EPOLLIN, { .u32 = 9 } };
	struct timeval left = { 0, 1000 };
	struct pollfd polled;
	int fds[2], fd;
	fd_set set;

	OK(OLD(pipe, fds));
	polled = (struct pollfd){ fds[0], POLLIN, 0 };
	EQ(0, OLD(poll, &polled, 1, 0));
	EQ(0, OLD(select, 0, NULL, NULL, NULL, &left));
	EQ(0, left.tv_usec);
	EQ(1, write(fds[1], "x", 1));
	EQ(1, OLD(poll, &polled, 1, 1500));
	EQ(1, OLD(poll, &polled, 1, -7));
	FD_ZERO(&set);
	FD_SET(fds[0], &set);
	EQ(1, OLD(select, fds[0] + 1, &set, NULL, NULL, NULL));
	left = (struct timeval){ 50, 1500000 };
	EQ(1, OLD(select, fds[0] + 1, &set, NULL, NULL, &left));
	TRUE(left.tv_sec > 0 && left.tv_usec < 1000000);

	FAILS(EINVAL, OLD(epoll_create, 0));
	fd = OK(OLD(epoll_create, 5));
	OK(epoll_ctl(fd, EPOLL_CTL_ADD, fds[0], &event));
	event.data.u32 = 0;
	EQ(1, OLD(epoll_wait, fd, &event, 1, -1));
	EQ(9, event.data.u32);
}

CASE(clocks)
{
	struct itimerval often = { { 0, 50000 }, { 0, 50000 } };
	time_t stored = 0, now = OLD(time, &stored);

	TRUE(now == stored && now > 1000000000 && OLD(time, NULL) >= now);
	EQ(0, OLD(alarm, 1000));
	now = OLD(alarm, 0);
	TRUE(now > 900 && now <= 1000);
	catch_signal(SIGALRM);
	OK(setitimer(ITIMER_REAL, &often, NULL));
	FAILS(EINTR, OLD(pause));
	OK(OLD(alarm, 0));
}

CASE(processes)
{
	pid_t child = OK(OLD_OR(syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L), fork));

	if (!child)
		_exit(5);
	EQ(5, exit_code(child));
	/* glibc's is the old call on x86-64. */
	/* NOLINTNEXTLINE(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork) */
	child = vfork();
	if (!child)
		_exit(6);
	EQ(6, exit_code(child));
	EQ(getpid(), OLD(getpgrp));
}

/* These are local, so arm64 need not make any call to match. */
CASE(segments)
{
#ifdef __x86_64__
	unsigned long value = 0, permitted = -1;

	OK(syscall(SYS_arch_prctl, ARCH_GET_FS, &value));
	TRUE(value == (unsigned long)__builtin_thread_pointer());
	OK(syscall(SYS_arch_prctl, ARCH_SET_FS, value));
	OK(syscall(SYS_arch_prctl, ARCH_SET_GS, PAGE));
	OK(syscall(SYS_arch_prctl, ARCH_GET_GS, &value));
	EQ(PAGE, value);
	EQ(1, syscall(SYS_arch_prctl, ARCH_GET_CPUID, 0L));
	OK(syscall(SYS_arch_prctl, ARCH_GET_XCOMP_SUPP, &value));
	OK(syscall(SYS_arch_prctl, ARCH_GET_XCOMP_PERM, &permitted));
	TRUE(value != PAGE && !(permitted & ~3UL & ~value));
#endif
	TRUE(__builtin_thread_pointer());
}

TEST_HARNESS_MAIN
