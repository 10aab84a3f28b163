// SPDX-License-Identifier: GPL-2.0
/* Calls on open descriptors: reading, writing and waiting. */

#include <linux/eventpoll.h>
#include <linux/poll.h>
#include <linux/signal.h>
#include <linux/time_types.h>

#include "rows.h"

static const struct sc_span pollfd_fields[] = {
	SPAN(struct pollfd, fd),
	SPAN(struct pollfd, events),
	{}
};

static u64 second_int(const u64 *args)
{
	return (u32)args[1];
}

static const struct sc_row epoll_commands[] = {
	COMMAND(EPOLL_CTL_ADD, INPUT, SC_ATOMIC, FD, INT, FD, EPOLL_EVENT),
	COMMAND(EPOLL_CTL_MOD, INPUT, SC_ATOMIC, FD, INT, FD, EPOLL_EVENT),
	COMMAND(EPOLL_CTL_DEL, INPUT, SC_ATOMIC, FD, INT, FD),
	{}
};

const struct sc_row sc_io_rows[] = {
	CALL(read, INPUT, SC_STREAM, FD, OUT_BYTES(2), LONG),
	CALL(readv, INPUT, SC_STREAM, FD, OUT_IOVEC(2), INT),
	CALL(pread64, INPUT, SC_STREAM, FD, OUT_BYTES(2), LONG, OFFSET),
	CALL(write, OUTPUT, SC_STREAM | SC_SEND, FD, IN_BYTES(2), LONG),
	CALL(writev, OUTPUT, SC_STREAM | SC_SEND, FD, IN_IOVEC(2), INT),
	CALL(pwrite64, OUTPUT, SC_STREAM, FD, IN_BYTES(2), LONG, OFFSET),
	CALL(sendfile, OUTPUT, 0, FD, FD, INOUT(loff_t, SC_ON_SUCCESS, NULL), LONG),
	CALL(close, OUTPUT, 0, FD),
	CALL(ppoll, INPUT, SC_SLEEPS,
	     ARRAY(struct pollfd, 1, SC_READS | SC_WRITES, pollfd_fields), INT,
	     INOUT(struct __kernel_timespec, SC_ALWAYS, NULL), IN(sigset_t), SIZE_OF(3)),
	CALL(epoll_create1, INPUT, 0, INT),
	MULTIPLEX(epoll_ctl, EINVAL, second_int, epoll_commands),
	CALL(epoll_pwait, INPUT, SC_SLEEPS, FD, EPOLL_EVENTS(2), INT, INT,
	     IN(sigset_t), SIZE_OF(4)),
	{}
};
