// SPDX-License-Identifier: GPL-2.0
/* Socket options: each is set to something other than its default, and read back. */
#include <grp.h>
#include <linux/netlink.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include "check.h"
#include "kselftest_harness.h"

#define LOCAL_PORT_RANGE	51

struct setting {
	const char *label;
	int name, value;
	/* What is read back, if that is not the value. */
	int result;
};

#define SET(name, value)		{ #name, name, value, value }
#define SET_TO(name, value, result)	{ #name, name, value, result }

static int get(int fd, int level, int name)
{
	socklen_t size = sizeof(int);
	int value = 0;

	OK(getsockopt(fd, level, name, &value, &size));
	EQ(sizeof(value), size);
	return value;
}

static void set(int fd, int level, int name, int value)
{
	OK(setsockopt(fd, level, name, &value, sizeof(value)));
}

static void try_all(int fd, int level, const struct setting *setting)
{
	for (; setting->label; setting++) {
		if (get(fd, level, setting->name) == setting->result)
			equal(0, 1, setting->label, "a default in " __FILE__, __LINE__);
		set(fd, level, setting->name, setting->value);
		equal(setting->result, get(fd, level, setting->name), setting->label,
		      __FILE__, __LINE__);
	}
}

static void round_trip(int fd, int level, int name, const void *value, socklen_t size)
{
	char back[64] = "";
	socklen_t back_size = sizeof(back);

	OK(setsockopt(fd, level, name, value, size));
	OK(getsockopt(fd, level, name, back, &back_size));
	EQ(0, memcmp(value, back, size));
}

static int private_socket(int family, int type, int protocol)
{
	private_network();
	return OK(socket(family, type, protocol));
}

CASE(any_socket)
{
	int fd = private_socket(AF_INET, SOCK_DGRAM, 0);

	try_all(fd, SOL_SOCKET, (struct setting[]){
		SET(SO_REUSEADDR, 1), SET(SO_REUSEPORT, 1), SET(SO_KEEPALIVE, 1),
		SET(SO_BROADCAST, 1), SET(SO_DONTROUTE, 1), SET(SO_OOBINLINE, 1),
		SET_TO(SO_SNDBUF, 8192, 16384), SET_TO(SO_RCVBUF, 8192, 16384),
		SET(SO_RCVLOWAT, 9), SET(SO_PRIORITY, 3), SET(SO_MARK, 77), SET(SO_TIMESTAMP, 1),
		SET(SO_TIMESTAMPNS, 1), SET(SO_RXQ_OVFL, 1), SET(SO_PEEK_OFF, 2),
		SET(SO_INCOMING_CPU, 0), SET(SO_MAX_PACING_RATE, 5000), SET(SO_DEBUG, 1),
		SET(SO_BINDTOIFINDEX, 1), {} });
	set(fd, SOL_SOCKET, SO_BINDTOIFINDEX, 0);
	set(fd, SOL_SOCKET, SO_SNDBUFFORCE, 1 << 24);
	EQ(1 << 25, get(fd, SOL_SOCKET, SO_SNDBUF));
	set(fd, SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24);
	EQ(1 << 25, get(fd, SOL_SOCKET, SO_RCVBUF));
	round_trip(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 5 }, sizeof(struct linger));
	round_trip(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 3, 0 }, sizeof(struct timeval));
	round_trip(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ 4, 0 }, sizeof(struct timeval));
	round_trip(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", 3);

	EQ(SOCK_DGRAM, get(fd, SOL_SOCKET, SO_TYPE));
	EQ(AF_INET, get(fd, SOL_SOCKET, SO_DOMAIN));
	EQ(IPPROTO_UDP, get(fd, SOL_SOCKET, SO_PROTOCOL));
	EQ(0, get(fd, SOL_SOCKET, SO_ACCEPTCONN));
	EQ(1, get(fd, SOL_SOCKET, SO_SNDLOWAT));
	EQ(0, get(fd, SOL_SOCKET, SO_MEMINFO));
	EQ(0, get(fd, SOL_SOCKET, SO_INCOMING_NAPI_ID));
	FAILS(EFAULT, setsockopt(fd, SOL_SOCKET, SO_MARK, BAD_POINTER, 4));
	FAILS(EINVAL, setsockopt(fd, SOL_SOCKET, SO_MARK, "", 1));
}

CASE(peers)
{
	gid_t groups[] = { 3, 4 }, back[2];
	struct ucred peer;
	socklen_t size = sizeof(peer);
	uint64_t cookie = 0;
	int fds[2];

	OK(setgroups(2, groups));
	OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	try_all(fds[0], SOL_SOCKET, (struct setting[]){ SET(SO_PASSCRED, 1), SET(SO_PASSSEC, 1), {} });
	OK(getsockopt(fds[0], SOL_SOCKET, SO_PEERCRED, &peer, &size));
	EQ(getpid(), peer.pid);
	size = 0;
	FAILS(ERANGE, syscall(SYS_getsockopt, fds[0], SOL_SOCKET, SO_PEERGROUPS, NULL, &size));
	EQ(sizeof(groups), size);
	OK(getsockopt(fds[0], SOL_SOCKET, SO_PEERGROUPS, back, &size));
	EQ(4, back[1]);
	OK(getsockopt(fds[0], SOL_SOCKET, SO_COOKIE, &cookie, &size));
	TRUE(cookie);
	/* The lab has no security module to ask. */
	FAILS(ENOPROTOOPT, getsockopt(fds[0], SOL_SOCKET, SO_PEERSEC, back, &size));
}

CASE(tcp)
{
	int fd = private_socket(AF_INET, SOCK_STREAM, 0), fds[2];
	struct tcp_info info;
	socklen_t size = sizeof(info);

	try_all(fd, SOL_TCP, (struct setting[]){
		SET(TCP_NODELAY, 1), SET(TCP_CORK, 1), SET(TCP_QUICKACK, 0), SET(TCP_KEEPIDLE, 11),
		SET(TCP_KEEPINTVL, 12), SET(TCP_KEEPCNT, 13), SET(TCP_USER_TIMEOUT, 14),
		SET(TCP_NOTSENT_LOWAT, 15), SET(TCP_INQ, 1), SET(TCP_MAXSEG, 1000),
		SET(TCP_SYNCNT, 2), SET(TCP_LINGER2, 16), SET(TCP_DEFER_ACCEPT, 1),
		SET(TCP_WINDOW_CLAMP, 20000), SET(TCP_FASTOPEN, 17),
		SET(TCP_THIN_LINEAR_TIMEOUTS, 1), {} });
	round_trip(fd, SOL_TCP, TCP_CONGESTION, "reno", 5);

	tcp_pair(fds);
	OK(getsockopt(fds[0], SOL_TCP, TCP_INFO, &info, &size));
	EQ(TCP_ESTABLISHED, info.tcpi_state);
	EQ(65535, get(fds[0], SOL_IP, IP_MTU));
}

CASE(udp)
{
	struct sockaddr_in nobody = loopback(9);
	int fd = private_socket(AF_INET, SOCK_DGRAM, 0);

	OK(connect(fd, &nobody, sizeof(nobody)));
	EQ(1, write(fd, "x", 1));
	EQ(ECONNREFUSED, get(fd, SOL_SOCKET, SO_ERROR));
	try_all(fd, SOL_UDP, (struct setting[]){
		SET(UDP_CORK, 1), SET(UDP_SEGMENT, 1200), SET(UDP_GRO, 1), {} });
}

CASE(ip)
{
	struct ip_mreqn group = { .imr_multiaddr = { htonl(0xef000001) }, .imr_ifindex = 1 };
	int fd = private_socket(AF_INET, SOCK_RAW, IPPROTO_UDP);

	try_all(fd, SOL_IP, (struct setting[]){
		SET(IP_TOS, 16), SET(IP_TTL, 9), SET(IP_MINTTL, 3), SET(IP_HDRINCL, 1),
		SET(IP_MTU_DISCOVER, IP_PMTUDISC_DO), SET(IP_FREEBIND, 1), SET(IP_TRANSPARENT, 1),
		SET(IP_BIND_ADDRESS_NO_PORT, 1), SET(LOCAL_PORT_RANGE, 5000 << 16 | 4000),
		SET(IP_PKTINFO, 1), SET(IP_RECVERR, 1), SET(IP_RECVTOS, 1), SET(IP_RECVTTL, 1),
		SET(IP_RECVORIGDSTADDR, 1), SET(IP_MULTICAST_TTL, 4), SET(IP_MULTICAST_LOOP, 0),
		SET(IP_MULTICAST_IF, htonl(INADDR_LOOPBACK)), SET(IP_MULTICAST_ALL, 0),
		SET(IP_UNICAST_IF, htonl(1)), {} });
	round_trip(fd, SOL_IP, IP_OPTIONS, "\1\1\1\1", 4);
	OK(setsockopt(fd, SOL_IP, IP_ADD_MEMBERSHIP, &group, sizeof(group)));
	OK(setsockopt(fd, SOL_IP, IP_DROP_MEMBERSHIP, &group, sizeof(group)));
	FAILS(EADDRNOTAVAIL, setsockopt(fd, SOL_IP, IP_DROP_MEMBERSHIP, &group, sizeof(group)));
}

CASE(ipv6)
{
	struct sockaddr_in6 self = { .sin6_family = AF_INET6, .sin6_port = htons(9),
				     .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct ipv6_mreq group = { { .s6_addr = { 0xff, 1, [15] = 9 } }, 1 };
	int fd = private_socket(AF_INET6, SOCK_DGRAM, 0);

	try_all(fd, SOL_IPV6, (struct setting[]){
		SET(IPV6_V6ONLY, 1), SET(IPV6_TCLASS, 16), SET(IPV6_UNICAST_HOPS, 9),
		SET(IPV6_MTU_DISCOVER, IPV6_PMTUDISC_DO), SET(IPV6_DONTFRAG, 1),
		SET(IPV6_FREEBIND, 1), SET(IPV6_TRANSPARENT, 1), SET(IPV6_RECVPKTINFO, 1),
		SET(IPV6_RECVERR, 1), SET(IPV6_RECVTCLASS, 1), SET(IPV6_RECVHOPLIMIT, 1),
		SET(IPV6_MULTICAST_IF, 1), SET(IPV6_MULTICAST_HOPS, 4),
		SET(IPV6_MULTICAST_LOOP, 0), SET(IPV6_RECVORIGDSTADDR, 1),
		SET(IPV6_MINHOPCOUNT, 3), {} });
	OK(setsockopt(fd, SOL_IPV6, IPV6_ADD_MEMBERSHIP, &group, sizeof(group)));
	OK(setsockopt(fd, SOL_IPV6, IPV6_DROP_MEMBERSHIP, &group, sizeof(group)));
	OK(connect(fd, &self, sizeof(self)));
	EQ(65536, get(fd, SOL_IPV6, IPV6_MTU));
	set(fd, SOL_IPV6, IPV6_MTU, 1280);
	FAILS(EMSGSIZE, write(fd, pages(1), 2000));
}

CASE(netlink)
{
	int fd = private_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	struct sockaddr_nl address = {};
	socklen_t size = sizeof(address);

	try_all(fd, SOL_NETLINK, (struct setting[]){
		SET(NETLINK_PKTINFO, 1), SET(NETLINK_EXT_ACK, 1),
		SET(NETLINK_GET_STRICT_CHK, 1), {} });
	set(fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, 1);
	set(fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, 3);
	set(fd, SOL_NETLINK, NETLINK_DROP_MEMBERSHIP, 1);
	OK(getsockname(fd, (struct sockaddr *)&address, &size));
	EQ(4, address.nl_groups);
}

TEST_HARNESS_MAIN
