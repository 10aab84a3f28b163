/* SPDX-License-Identifier: GPL-2.0 */
/* Steps on one epoll set, which all processes share, and which watches the channels. */
#ifndef DIFFERENTIAL_WATCHING_H
#define DIFFERENTIAL_WATCHING_H

#include <sys/epoll.h>

#include "channels.h"

/* Every channel is registered under this one number, which is then closed. */
#define BORROWED_FD 200

/* Two descriptors of the same set. */
static int epoll_fds[2];

static void make_epoll(void)
{
	NEED((epoll_fds[0] = epoll_create1(0)) >= 0 && (epoll_fds[1] = dup(epoll_fds[0])) >= 0);
}

static void control(int operation, int fd)
{
	static const uint32_t modes[] = { 0, EPOLLET, EPOLLET, EPOLLONESHOT };
	struct epoll_event event = { .events = EPOLLIN | modes[roll(COUNT(modes))] };

	event.data.u64 = roll_cookie();
	note_call("epoll_ctl", epoll_ctl(epoll_fds[roll(2)], operation, fd, &event));
}

static void watch(int kind)
{
	control(EPOLL_CTL_ADD, channels[kind].in);
}

static void watch_change(int kind)
{
	control(roll(4) ? EPOLL_CTL_MOD : EPOLL_CTL_DEL, channels[kind].in);
}

static void control_borrowed(int operation, int kind)
{
	NEED(dup2(channels[kind].in, BORROWED_FD) == BORROWED_FD);
	control(operation, BORROWED_FD);
	NEED(!close(BORROWED_FD));
}

static void watch_borrowed(int kind)
{
	control_borrowed(EPOLL_CTL_ADD, kind);
}

static void watch_wait(int kind)
{
	struct epoll_event events[4];
	int room = roll(4) ? COUNT(events) : 1;
	int count = note_call("epoll_wait", epoll_wait(epoll_fds[roll(2)], events, room, 0));

	for (int i = 0; i < count; i++) {
		note("events", events[i].events);
		note_cookie(events[i].data.u64);
	}
}

#endif
