// SPDX-License-Identifier: GPL-2.0
/* Calls on sockets. */

#include <linux/socket.h>

#include "syscall/rows/rows.h"

static const struct sc_row families[] = {
	COMMAND(AF_UNIX, INPUT, 0, INT, INT, INT),
	COMMAND(AF_INET, INPUT, 0, INT, INT, INT),
	COMMAND(AF_INET6, INPUT, 0, INT, INT, INT),
	COMMAND(AF_NETLINK, INPUT, 0, INT, INT, INT),
	{}
};

const struct sc_row sc_net_rows[] = {
	/* The padding in other families' addresses would raise false alarms. */
	MULTIPLEX(socket, EAFNOSUPPORT, by_arg0, families),
	CALL(socketpair, INPUT, 0, INT, INT, INT, OUT(int[2])),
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
