// SPDX-License-Identifier: GPL-2.0
/* Calls that wait for descriptors. */

#include <linux/poll.h>
#include <linux/signal.h>

#include "syscall/rows/rows.h"

#define TIME_LEFT	INOUT(struct __kernel_timespec, SC_ALWAYS, NULL)

static const struct sc_span pollfd_fields[] = {
	SPAN(struct pollfd, fd),
	SPAN(struct pollfd, events),
	{}
};

/* An interrupted poll clears revents too. */
#define POLLFDS(arg)							\
	{ .kind = SC_MEMORY, .access = SC_COUNTED | SC_READS | SC_WRITES, \
	  .when = SC_ALWAYS, .ref = arg, .size = sizeof(struct pollfd),	\
	  .spans = pollfd_fields }

#define EPOLL_TRAITS	(SC_ATOMIC | SC_TUNES_FILE | DOES(EPOLL_CTL))

static const struct sc_row epoll_commands[] = {
	COMMAND(EPOLL_CTL_ADD, INPUT, EPOLL_TRAITS, FD, INT, FD, EPOLL_EVENT),
	COMMAND(EPOLL_CTL_MOD, INPUT, EPOLL_TRAITS, FD, INT, FD, EPOLL_EVENT),
	COMMAND(EPOLL_CTL_DEL, INPUT, EPOLL_TRAITS, FD, INT, FD),
	{}
};

const struct sc_row sc_poll_rows[] = {
	CALL(ppoll, INPUT, SC_SLEEPS | SC_POLLS,
	     POLLFDS(1), INT, TIME_LEFT, IN(sigset_t), SIZE_OF(3)),
	CALL(pselect6, INPUT, SC_SLEEPS | SC_POLLS | DOES(SELECT),
	     INT, FDSET(0), FDSET(0), FDSET(0), TIME_LEFT, SIGSET_PAIR),
	CALL(epoll_create1, INPUT, SC_ATOMIC | DOES(EPOLL_CREATE), INT),
	MULTIPLEX(epoll_ctl, EINVAL, by_arg1, epoll_commands),
	CALL(epoll_pwait, INPUT, SC_SLEEPS | SC_POLLS | DOES(EPOLL_WAIT),
	     FD, EPOLL_EVENTS(2), INT, INT, IN(sigset_t), SIZE_OF(4)),
	CALL(epoll_pwait2, INPUT, SC_SLEEPS | SC_POLLS | DOES(EPOLL_WAIT),
	     FD, EPOLL_EVENTS(2), INT, IN_TIMESPEC, IN(sigset_t), SIZE_OF(4)),
	{}
};
