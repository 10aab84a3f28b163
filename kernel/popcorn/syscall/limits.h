/* SPDX-License-Identifier: GPL-2.0 */
/* The limits on what one system call may carry. */
#ifndef _POPCORN_SYSCALL_LIMITS_H
#define _POPCORN_SYSCALL_LIMITS_H

#include <linux/sizes.h>

#define SC_MAX_ARGS		6
#define SC_MAX_FIELDS		10
#define SC_MAX_OUTPUTS		8

/* Longer reads and writes run as several calls. */
#define SC_MAX_BUFFER		SZ_256K
#define SC_MAX_CONTROL		SZ_32K
/* Of the arguments and the environment of an exec, together. */
#define SC_MAX_EXEC_STRINGS	SZ_2M
#define SC_MAX_EPOLL_EVENTS	4096
/* Of the epoll registrations and timers that one process has made. */
#define SC_MAX_COOKIES		SZ_1M

#define SC_MIN_WINDOW		SZ_16K
#define SC_MAX_WINDOW		SZ_8M

#endif /* _POPCORN_SYSCALL_LIMITS_H */
