// SPDX-License-Identifier: GPL-2.0
/* Calls on sockets. */

#include <linux/in.h>
#include <linux/ipv6.h>
#include <linux/net.h>
#include <linux/netlink.h>
#include <linux/socket.h>

#include "syscall/rows/rows.h"

/* A protocol that the kernel may have to load, or a raw socket, which takes others' packets. */
#define UNCOMMON	BIT_ULL(32)

static bool is_tcp_or_udp(const u64 *args)
{
	int type = args[1] & SOCK_TYPE_MASK, protocol = args[2];

	if (type == SOCK_STREAM)
		return !protocol || protocol == IPPROTO_TCP;
	return type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP);
}

static u64 by_protocol(const u64 *args)
{
	switch ((u32)args[0]) {
	case AF_INET:
		return is_tcp_or_udp(args) ? AF_INET : UNCOMMON;
	case AF_INET6:
		return IS_BUILTIN(CONFIG_IPV6) && ipv6_mod_enabled() && is_tcp_or_udp(args) ?
		       AF_INET6 : UNCOMMON;
	case AF_NETLINK:
		return (u32)args[2] == NETLINK_ROUTE ? AF_NETLINK : UNCOMMON;
	default:
		return (u32)args[0];
	}
}

static u64 by_pair_family(const u64 *args)
{
	return (u32)args[0] == AF_UNIX ? AF_UNIX : UNCOMMON;
}

static const struct sc_row pair_families[] = {
	COMMAND(AF_UNIX, INPUT, DOES(PAIR), INT, INT, INT, OUT(int[2])),
	ROW("uncommon", UNCOMMON, OUTPUT, SC_GRANTS, INT, INT, INT, OUT(int[2])),
	{}
};

static const struct sc_row families[] = {
	COMMAND(AF_UNIX, INPUT, 0, INT, INT, INT),
	COMMAND(AF_INET, INPUT, 0, INT, INT, INT),
	COMMAND(AF_INET6, INPUT, 0, INT, INT, INT),
	COMMAND(AF_NETLINK, INPUT, 0, INT, INT, INT),
	ROW("uncommon", UNCOMMON, OUTPUT, SC_GRANTS, INT, INT, INT),
	{}
};

const struct sc_row sc_net_rows[] = {
	/* The padding in other families' addresses would raise false alarms. */
	MULTIPLEX(socket, EAFNOSUPPORT, by_protocol, families),
	MULTIPLEX(socketpair, EAFNOSUPPORT, by_pair_family, pair_families),
	CALL(bind, OUTPUT, 0, FD, SOCKADDR(2), INT),
	CALL(listen, OUTPUT, 0, FD, INT),
	CALL(connect, OUTPUT, SC_SLEEPS, FD, SOCKADDR(2), INT),
	CALL(accept, INPUT, DOES(ACCEPT), FD, OUT_SIZED(2), SIZED_LENGTH),
	CALL(accept4, INPUT, DOES(ACCEPT), FD, OUT_SIZED(2), SIZED_LENGTH, INT),
	CALL(shutdown, OUTPUT, DOES(SHUTDOWN), FD, INT),
	CALL(getsockname, INPUT, 0, FD, OUT_MEASURED(2), SIZED_LENGTH),
	CALL(getpeername, INPUT, 0, FD, OUT_MEASURED(2), SIZED_LENGTH),

	CALL(sendto, OUTPUT, SC_STREAM | SC_SEND, FD, IN_BYTES(2), LONG, MSG_FLAGS,
	     SOCKADDR(5), INT),
	CALL(recvfrom, INPUT, SC_STREAM, FD, OUT_BYTES(2), LONG, MSG_FLAGS,
	     OUT_SIZED(5), SIZED_LENGTH),
	CALL(sendmsg, OUTPUT, SC_STREAM | SC_SEND, FD, IN_MSGHDR, MSG_FLAGS),
	CALL(recvmsg, INPUT, SC_STREAM, FD, OUT_MSGHDR, MSG_FLAGS),
	/* These two run as a series of the two above. */
	CALL(sendmmsg, OUTPUT, DOES(MANY_MESSAGES), FD, ADDRESS, INT, MSG_FLAGS),
	CALL(recvmmsg, INPUT, DOES(MANY_MESSAGES), FD, ADDRESS, INT, MSG_FLAGS, ADDRESS),
	{}
};
