// SPDX-License-Identifier: GPL-2.0
/* Calls on sockets. */

#include <linux/time_types.h>

#include "rows.h"

const struct sc_row sc_net_rows[] = {
	CALL(accept4, INPUT, 0, FD, OUT_SIZED(2), SIZED_LENGTH, INT),
	CALL(sendto, OUTPUT, SC_STREAM | SC_SEND, FD, IN_BYTES(2), LONG, MSG_FLAGS,
	     SOCKADDR(5), INT),
	CALL(recvfrom, INPUT, SC_STREAM, FD, OUT_BYTES(2), LONG, MSG_FLAGS,
	     OUT_SIZED(5), SIZED_LENGTH),
	CALL(sendmsg, OUTPUT, SC_STREAM | SC_SEND, FD, IN_MSGHDR, MSG_FLAGS),
	CALL(recvmsg, INPUT, SC_STREAM, FD, OUT_MSGHDR, MSG_FLAGS),
	/* These two run as a series of the two above. */
	CALL(sendmmsg, OUTPUT, 0, FD, ADDRESS, INT, MSG_FLAGS),
	CALL(recvmmsg, INPUT, 0, FD, ADDRESS, INT, MSG_FLAGS, ADDRESS),
	{}
};
