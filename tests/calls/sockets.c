// SPDX-License-Identifier: GPL-2.0
/* Connections, messages and interfaces. */
#include <ifaddrs.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <poll.h>
#include <sys/time.h>
#include <sys/un.h>

#include "check.h"
#include "kselftest_harness.h"

CASE(tcp)
{
	struct sockaddr_in address = loopback(80), peer = {}, local = {};
	socklen_t size = sizeof(peer);
	int listener, client, server;
	char text[8] = "-------";

	private_network();
	listener = bound(SOCK_STREAM, 80);
	OK(listen(listener, 1));
	client = OK(socket(AF_INET, SOCK_STREAM, 0));
	OK(connect(client, &address, sizeof(address)));
	server = OK(accept4(listener, &peer, &size, SOCK_CLOEXEC));
	EQ(FD_CLOEXEC, fcntl(server, F_GETFD));
	OK(getsockname(client, &local, &size));
	EQ(local.sin_port, peer.sin_port);

	/* A short buffer gets what fits, and the whole length. */
	memset(&peer, 0, sizeof(peer));
	size = 4;
	OK(getpeername(client, &peer, &size));
	TRUE(size == sizeof(peer) && peer.sin_port == htons(80) && !peer.sin_addr.s_addr);
	size = 0;
	OK(syscall(SYS_getsockname, client, NULL, &size));
	EQ(sizeof(local), size);

	EQ(6, send(client, "abcdef", 6, MSG_NOSIGNAL));
	EQ(2, recv(server, text, 2, MSG_TRUNC));
	SAME("--", text);
	EQ(1, recv(server, text, 1, MSG_PEEK));
	OK(shutdown(client, SHUT_WR));
	EQ(4, recv(server, text, 7, MSG_WAITALL));
	SAME("cdef---", text);
	EQ(0, recv(server, text, 7, 0));
	FAILS(EPIPE, send(client, "x", 1, MSG_NOSIGNAL));
}

CASE(urgent_data_and_queues)
{
	int fds[2], number = -1;
	char byte;

	tcp_pair(fds);
	OK(ioctl(fds[0], SIOCOUTQNSD, &number));
	EQ(0, number);
	EQ(1, send(fds[0], "!", 1, MSG_OOB));
	EQ(1, poll(&(struct pollfd){ fds[1], POLLPRI, 0 }, 1, -1));
	EQ(1, sockatmark(fds[1]));
	EQ(1, recv(fds[1], &byte, 1, MSG_OOB));
	EQ('!', byte);
	OK(ioctl(fds[1], SIOCSPGRP, &(int){ getpid() }));
	OK(ioctl(fds[1], SIOCGPGRP, &number));
	EQ(getpid(), number);
	OK(ioctl(fds[1], FIOSETOWN, &(int){ 0 }));
	OK(ioctl(fds[1], FIOGETOWN, &number));
	EQ(0, number);
}

CASE(udp)
{
	struct sockaddr_in address = loopback(53), from = {};
	socklen_t size = sizeof(from);
	struct timeval stamp = {};
	char text[4] = "---";
	int server, client;

	private_network();
	server = bound(SOCK_DGRAM, 53);
	client = bound(SOCK_DGRAM, 54);
	EQ(5, sendto(client, "hello", 5, 0, &address, sizeof(address)));
	EQ(5, recvfrom(server, text, 2, MSG_TRUNC, &from, &size));
	SAME("he-", text);
	EQ(htons(54), from.sin_port);
	OK(ioctl(server, SIOCGSTAMP, &stamp));
	TRUE(stamp.tv_sec);
	EQ(0, sendto(client, "", 0, 0, &address, sizeof(address)));
	EQ(0, recv(server, text, 3, 0));
	FAILS(EAGAIN, recv(server, text, 3, MSG_DONTWAIT));
	FAILS(EMSGSIZE, sendto(client, pages(100), 100 * PAGE, 0, &address, sizeof(address)));
	FAILS(EFAULT, bind(client, BAD_POINTER, sizeof(address)));
	FAILS(EINVAL, bind(client, &address, 200));
}

CASE(ipv6)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_port = htons(53),
					.sin6_addr = IN6ADDR_LOOPBACK_INIT };
	char byte;
	int fd;

	private_network();
	fd = OK(socket(AF_INET6, SOCK_DGRAM, 0));
	OK(bind(fd, &address, sizeof(address)));
	EQ(1, sendto(fd, "6", 1, 0, &address, sizeof(address)));
	EQ(1, read(fd, &byte, 1));
	EQ('6', byte);
}

CASE(uncommon_protocols)
{
	int fds[2];

	FAILS(EPROTONOSUPPORT, socket(AF_INET, SOCK_STREAM, IPPROTO_UDP));
	FAILS(EOPNOTSUPP, socketpair(AF_INET, SOCK_STREAM, 0, fds));
}

CASE(passing_a_descriptor)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int)) * 2];
	} control = {
		.header = { .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, SCM_RIGHTS }
	};
	struct sockaddr_un address = { AF_UNIX, "socket" }, from;
	int fd = OK(socket(AF_UNIX, SOCK_DGRAM, 0)), file = file_with("file", "passed");
	struct iovec data = { "abc", 3 };
	struct msghdr message = {
		&address, sizeof(address), &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = CMSG_SPACE(sizeof(int))
	};
	char text[2];

	OK(bind(fd, &address, sizeof(address)));
	memcpy(CMSG_DATA(&control.header), &file, sizeof(file));
	EQ(3, sendmsg(fd, &message, 0));

	data = (struct iovec){ text, 2 };
	message = (struct msghdr){
		&from, sizeof(from), &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control)
	};
	EQ(2, recvmsg(fd, &message, 0));
	SAME("ab", text);
	EQ(MSG_TRUNC, message.msg_flags);
	EQ(offsetof(struct sockaddr_un, sun_path) + sizeof("socket"), message.msg_namelen);
	EQ(0, strcmp(from.sun_path, "socket"));
	EQ(CMSG_SPACE(sizeof(int)), message.msg_controllen);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	TRUE(fd != file && holds(fd, "passed"));
}

CASE(several_messages)
{
	char texts[3][4] = {};
	struct iovec out[] = { { "a", 1 }, { "bc", 2 } }, in[3];
	struct mmsghdr messages[3] = {};
	int fds[2];

	OK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds));
	for (int i = 0; i < 2; i++)
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &out[i], .msg_iovlen = 1 };
	EQ(2, sendmmsg(fds[0], messages, 2, 0));
	EQ(2, messages[1].msg_len);
	for (int i = 0; i < 3; i++) {
		in[i] = (struct iovec){ texts[i], 4 };
		messages[i] = (struct mmsghdr){ { .msg_iov = &in[i], .msg_iovlen = 1 }, 0 };
	}
	EQ(2, recvmmsg(fds[1], messages, 3, MSG_WAITFORONE, NULL));
	TRUE(messages[0].msg_len == 1 && messages[1].msg_len == 2);
	SAME("bc", texts[1]);
}

static struct ifreq about_loopback(int fd, unsigned long command)
{
	struct ifreq request = { .ifr_name = "lo" };

	request.ifr_metric = -1;
	OK(ioctl(fd, command, &request));
	return request;
}

static uint32_t address_in(struct ifreq request)
{
	return ntohl(((struct sockaddr_in *)&request.ifr_addr)->sin_addr.s_addr);
}

CASE(interfaces)
{
	struct ifconf list = {};
	struct ifreq entries[2];
	char name[IFNAMSIZ];
	struct ifaddrs *all;
	int fd;

	private_network();
	fd = OK(socket(AF_INET, SOCK_DGRAM, 0));
	EQ(1, about_loopback(fd, SIOCGIFINDEX).ifr_ifindex);
	TRUE(if_indextoname(1, name) && !strcmp(name, "lo"));
	EQ(IFF_UP | IFF_LOOPBACK | IFF_RUNNING, about_loopback(fd, SIOCGIFFLAGS).ifr_flags);
	EQ(INADDR_LOOPBACK, address_in(about_loopback(fd, SIOCGIFADDR)));
	EQ(INADDR_LOOPBACK, address_in(about_loopback(fd, SIOCGIFDSTADDR)));
	EQ(0, address_in(about_loopback(fd, SIOCGIFBRDADDR)));
	EQ(0xff000000, address_in(about_loopback(fd, SIOCGIFNETMASK)));
	EQ(0, about_loopback(fd, SIOCGIFMETRIC).ifr_metric);
	EQ(65536, about_loopback(fd, SIOCGIFMTU).ifr_mtu);
	EQ(ARPHRD_LOOPBACK, about_loopback(fd, SIOCGIFHWADDR).ifr_hwaddr.sa_family);
	EQ(1000, about_loopback(fd, SIOCGIFTXQLEN).ifr_qlen);

	OK(ioctl(fd, SIOCGIFCONF, &list));
	EQ(sizeof(entries[0]), list.ifc_len);
	list = (struct ifconf){ .ifc_len = sizeof(entries), .ifc_req = entries };
	OK(ioctl(fd, SIOCGIFCONF, &list));
	TRUE(list.ifc_len == sizeof(entries[0]) && list.ifc_req == entries);
	EQ(INADDR_LOOPBACK, address_in(entries[0]));

	/* This one talks netlink. */
	OK(getifaddrs(&all));
	EQ(0, strcmp(all->ifa_name, "lo"));
	freeifaddrs(all);
}

TEST_HARNESS_MAIN
