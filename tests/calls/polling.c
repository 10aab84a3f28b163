// SPDX-License-Identifier: GPL-2.0
/* Waiting for descriptors. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "check.h"
#include "kselftest_harness.h"

static int readable(void)
{
	int fds[2];

	OK(pipe(fds));
	EQ(1, write(fds[1], "x", 1));
	return fds[0];
}

static int silent(void)
{
	int fds[2];

	OK(pipe(fds));
	return fds[0];
}

CASE(lists)
{
	struct pollfd fds[] = {
		{ silent(), POLLIN, -1 }, { readable(), POLLIN, 0 }, { -1, 0, -1 }, { 99, 0, 0 },
	};
	struct timespec left = { 0, MS };

	EQ(2, ppoll(fds, 4, NULL, NULL));
	TRUE(!fds[0].revents && !fds[2].revents && fds[1].events == POLLIN);
	EQ(POLLIN, fds[1].revents);
	EQ(POLLNVAL, fds[3].revents);
	EQ(0, syscall(SYS_ppoll, fds, 1, &left, NULL, 0));
	EQ(0, left.tv_nsec);
	FAILS(EFAULT, ppoll(BAD_POINTER, 1, NULL, NULL));
}

CASE(sets)
{
	int quiet = silent(), ready = OK(dup2(readable(), 70));
	struct timeval left = { 50, 0 };
	fd_set set;

	FD_ZERO(&set);
	FD_SET(quiet, &set);
	FD_SET(ready, &set);
	EQ(1, select(ready + 1, &set, NULL, NULL, &left));
	TRUE(FD_ISSET(ready, &set) && !FD_ISSET(quiet, &set));
	TRUE(left.tv_sec < 50 && left.tv_sec > 0);
	FD_SET(60, &set);
	FAILS(EBADF, pselect(ready + 1, &set, NULL, NULL, NULL, NULL));
	FAILS(EINVAL, select(-1, &set, NULL, NULL, NULL));
}

CASE(epoll_gives_each_variant_its_own_pointers)
{
	int fd = OK(epoll_create1(EPOLL_CLOEXEC)), fds[] = { readable(), readable(), readable() };
	struct epoll_event events[4];

	for (int i = 0; i < 3; i++) {
		events[0] = (struct epoll_event){ EPOLLIN, { .ptr = &fds[i] } };
		OK(epoll_ctl(fd, EPOLL_CTL_ADD, fds[i], events));
	}
	FAILS(EEXIST, epoll_ctl(fd, EPOLL_CTL_ADD, fds[0], events));
	events[3].events = 77;
	EQ(3, epoll_pwait(fd, events, 4, -1, NULL));
	for (int i = 0; i < 3; i++)
		TRUE(events[i].events == EPOLLIN && events[i].data.ptr == &fds[i]);
	EQ(77, events[3].events);

	OK(epoll_ctl(fd, EPOLL_CTL_DEL, fds[0], NULL));
	events[0] = (struct epoll_event){ EPOLLIN, { .u64 = UINT64_MAX } };
	OK(epoll_ctl(fd, EPOLL_CTL_MOD, fds[1], events));
	EQ(2, epoll_pwait2(fd, events + 1, 3, &(struct timespec){ 1, 0 }, NULL));
	EQ(UINT64_MAX, events[1].data.u64);
	FAILS(EINVAL, syscall(SYS_epoll_pwait, fd, events, 0, 0, NULL, 0));
}

CASE(a_mask_lasts_for_the_wait_alone)
{
	struct pollfd quiet = { silent(), POLLIN, -1 };
	int fd = OK(epoll_create1(0));
	struct epoll_event event;
	sigset_t none, after;

	sigemptyset(&none);
	catch_signal(SIGUSR1);
	block(SIGUSR1);
	OK(raise(SIGUSR1));
	FAILS(EINTR, ppoll(&quiet, 1, NULL, &none));
	EQ(0, quiet.revents);
	OK(raise(SIGUSR1));
	EQ(1, *caught());
	FAILS(EINTR, pselect(0, NULL, NULL, NULL, NULL, &none));
	OK(raise(SIGUSR1));
	FAILS(EINTR, epoll_pwait(fd, &event, 1, -1, &none));
	OK(raise(SIGUSR1));
	FAILS(EINTR, epoll_pwait2(fd, &event, 1, NULL, &none));
	EQ(4, *caught());
	OK(sigprocmask(SIG_BLOCK, NULL, &after));
	EQ(1, sigismember(&after, SIGUSR1));
}

TEST_HARNESS_MAIN
