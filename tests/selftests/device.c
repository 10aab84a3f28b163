// SPDX-License-Identifier: GPL-2.0
/* /dev/popcorn on a linked node. Nothing here may change the node's state. */

#include <fcntl.h>
#include <linux/popcorn.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "kselftest_harness.h"

#define DEVICE "/dev/popcorn"
/* No process on a node has this id, so it has no events. */
#define STRANGER 54321

#define EXPECT_ERRNO(expected, call)       \
	do {                               \
		long result = (call);      \
		int actual = errno;        \
		EXPECT_EQ(-1, result);     \
		EXPECT_EQ(expected, actual); \
	} while (0)

FIXTURE(device) {
	int fd;
	struct popcorn_info info;
	unsigned int peer;
};

FIXTURE_SETUP(device)
{
	self->fd = open(DEVICE, O_RDONLY | O_NONBLOCK);
	ASSERT_LE(0, self->fd);
	ASSERT_EQ(0, ioctl(self->fd, POPCORN_IOC_INFO, &self->info));
	self->peer = !self->info.this_node;
}

FIXTURE_TEARDOWN(device)
{
	struct popcorn_info after = {};

	EXPECT_EQ(0, ioctl(self->fd, POPCORN_IOC_INFO, &after));
	EXPECT_EQ(0, memcmp(&after, &self->info, sizeof(after)));
	close(self->fd);
}

TEST_F(device, info)
{
	struct stat status;

	ASSERT_EQ(0, fstat(self->fd, &status));
	EXPECT_EQ(S_IFCHR | 0666U, status.st_mode);
	EXPECT_EQ((__u32)POPCORN_PROTOCOL_VERSION, self->info.protocol);
	EXPECT_EQ(POPCORN_INFO_DAEMON, self->info.flags);
	EXPECT_EQ(2U, self->info.nr_nodes);
	EXPECT_EQ(1U << self->peer, self->info.online);

	EXPECT_ERRNO(EBUSY, ioctl(self->fd, POPCORN_IOC_BE_DAEMON));
	EXPECT_ERRNO(ENOTTY, ioctl(self->fd, POPCORN_IOC_TAKE_TICKET));
	EXPECT_ERRNO(ENOTTY, ioctl(self->fd, POPCORN_IOC_REDEEM));
	EXPECT_ERRNO(EFAULT, ioctl(self->fd, POPCORN_IOC_INFO, NULL));
	EXPECT_ERRNO(EFAULT, ioctl(self->fd, POPCORN_IOC_GET_LINKS, NULL));
}

/* With no argument, a request that passes the check of privilege fails later. */
static void expect_privileged_ioctls(struct __test_metadata *_metadata, int fd, bool refused)
{
	EXPECT_ERRNO(refused ? EPERM : EFAULT, ioctl(fd, POPCORN_IOC_SET_NODES, NULL));
	EXPECT_ERRNO(refused ? EPERM : EFAULT, ioctl(fd, POPCORN_IOC_ADD_LINK, NULL));
	EXPECT_ERRNO(refused ? EPERM : EFAULT, ioctl(fd, POPCORN_IOC_SET_OFFLINE, NULL));
	EXPECT_ERRNO(refused ? EPERM : EFAULT, ioctl(fd, POPCORN_IOC_DRAIN, NULL));
	EXPECT_ERRNO(refused ? EPERM : EBUSY, ioctl(fd, POPCORN_IOC_BE_DAEMON));
}

TEST_F(device, privilege)
{
	expect_privileged_ioctls(_metadata, self->fd, false);
	ASSERT_EQ(0, seteuid(STRANGER));
	expect_privileged_ioctls(_metadata, self->fd, true);
	ASSERT_EQ(0, seteuid(0));
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	expect_privileged_ioctls(_metadata, self->fd, true);
}

TEST_F(device, bad_lists)
{
	static const struct popcorn_nodes good = { .nr_nodes = 2, .nodes = { { "a", 0 }, { "b", 0 } } };
	struct popcorn_nodes bad[8];

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		bad[i] = good;
	bad[0].nr_nodes = 0;
	bad[1].nr_nodes = POPCORN_MAX_NODES + 1;
	bad[2].this_node = 2;
	bad[3].nodes[1].flags = 2;
	bad[4].nodes[1].address[0] = '\0';
	bad[5].nodes[1].address[1] = '\n';
	bad[6].nodes[1].address[1] = ' ';
	memset(bad[7].nodes[1].address, 'b', POPCORN_ADDRESS_SIZE);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_ERRNO(EINVAL, ioctl(self->fd, POPCORN_IOC_SET_NODES, &bad[i]));
}

TEST_F(device, bad_links)
{
	int tcp = socket(AF_INET, SOCK_STREAM, 0), udp = socket(AF_INET, SOCK_DGRAM, 0);
	const struct {
		struct popcorn_link link;
		int error;
	} cases[] = {
		{ { .fd = -1, .node = self->peer }, EBADF },
		{ { .fd = self->fd, .node = self->peer }, ENOTSOCK },
		{ { .fd = udp, .node = self->peer }, EPROTOTYPE },
		{ { .fd = tcp, .node = self->peer }, ENOTCONN },
		{ { .fd = tcp, .node = self->info.this_node }, EINVAL },
		{ { .fd = tcp, .node = 2 }, EINVAL },
		{ { .fd = tcp, .node = -1 }, EINVAL },
		{ { .fd = tcp, .node = self->peer, .isa = 2 }, EINVAL },
		{ { .fd = tcp, .node = self->peer, .purpose = POPCORN_LINK_FINE }, EINVAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_ERRNO(cases[i].error, ioctl(self->fd, POPCORN_IOC_ADD_LINK, &cases[i].link));
}

TEST_F(device, bad_reasons)
{
	struct popcorn_offline offline = { .node = self->peer, .reason = "a reason" };

	/* The peer is online, so even a good reason changes nothing. */
	EXPECT_EQ(0, ioctl(self->fd, POPCORN_IOC_SET_OFFLINE, &offline));
	offline.reason[1] = '\n';
	EXPECT_ERRNO(EINVAL, ioctl(self->fd, POPCORN_IOC_SET_OFFLINE, &offline));
	memset(offline.reason, 'a', sizeof(offline.reason));
	EXPECT_ERRNO(EINVAL, ioctl(self->fd, POPCORN_IOC_SET_OFFLINE, &offline));
	offline = (struct popcorn_offline){ .node = POPCORN_MAX_NODES, .reason = "a reason" };
	EXPECT_ERRNO(EINVAL, ioctl(self->fd, POPCORN_IOC_SET_OFFLINE, &offline));
}

TEST_F(device, reading_events)
{
	struct pollfd readable = { .fd = self->fd, .events = POLLIN };
	char line[POPCORN_EVENT_LINE_MAX], again[POPCORN_EVENT_LINE_MAX] = "";
	ssize_t len;

	EXPECT_EQ(1, poll(&readable, 1, 0));
	len = read(self->fd, line, sizeof(line));
	ASSERT_LT(0, len);
	EXPECT_EQ(0, memcmp(line, "{\"seq\":", 7));
	EXPECT_EQ(line + len - 1, memchr(line, '\n', len));

	ASSERT_EQ(0, lseek(self->fd, 0, SEEK_SET));
	for (ssize_t i = 0; i < len && read(self->fd, &again[i], 1) == 1;)
		i++;
	EXPECT_EQ(0, memcmp(line, again, len));

	ASSERT_EQ(0, lseek(self->fd, 0, SEEK_END));
	EXPECT_EQ(0, poll(&readable, 1, 0));
	EXPECT_ERRNO(EAGAIN, read(self->fd, line, sizeof(line)));
	EXPECT_ERRNO(ESPIPE, lseek(self->fd, 1, SEEK_SET));
}

TEST_F(device, events_are_private)
{
	char byte;
	int fd;

	EXPECT_EQ(1, read(self->fd, &byte, 1));
	ASSERT_EQ(0, seteuid(STRANGER));
	fd = open(DEVICE, O_RDONLY | O_NONBLOCK);
	ASSERT_LE(0, fd);
	EXPECT_ERRNO(EAGAIN, read(fd, &byte, 1));

	/* Capabilities in a namespace of one's own count for nothing. */
	ASSERT_EQ(0, setresuid(STRANGER, STRANGER, STRANGER));
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	fd = open(DEVICE, O_RDONLY | O_NONBLOCK);
	ASSERT_LE(0, fd);
	EXPECT_ERRNO(EAGAIN, read(fd, &byte, 1));
}

TEST_HARNESS_MAIN
