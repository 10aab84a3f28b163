/* SPDX-License-Identifier: GPL-2.0 */
/* The notation of the table's rows. Only the rows_*.c files include this. */
#ifndef _POPCORN_SYSCALL_ROWS_H
#define _POPCORN_SYSCALL_ROWS_H

#include <linux/errno.h>
#include <linux/stddef.h>
#include <linux/unistd.h>

#include "table.h"

/* Each list ends with a nameless row. */
extern const struct sc_row sc_file_rows[];
extern const struct sc_row sc_io_rows[];
extern const struct sc_row sc_memory_rows[];
extern const struct sc_row sc_net_rows[];
extern const struct sc_row sc_process_rows[];
extern const struct sc_row sc_legacy_rows[];

#define ROW(label, nr, cls, flg, ...)					\
	{ .name = label, .number = nr, .class = SC_##cls, .flags = flg,	\
	  .args = { __VA_ARGS__ } }
#define REFUSAL(label, nr, err, flg, why)				\
	{ .name = label, .number = nr, .class = SC_REFUSED, .flags = flg, \
	  .error = err, .reason = why }

#define CALL(call, cls, flg, ...)	ROW(#call, __NR_##call, cls, flg, __VA_ARGS__)
#define LOCAL(call)			ROW(#call, __NR_##call, LOCAL, 0)
#define REFUSE(call, err, flg, why)	REFUSAL(#call, __NR_##call, err, flg, why)
#define COMMAND(cmd, cls, flg, ...)	ROW(#cmd, cmd, cls, flg, __VA_ARGS__)

/* A call whose command, @pick of its arguments, has the row that counts. */
#define MULTIPLEX(call, err, pick, rows)				\
	{ .name = #call, .number = __NR_##call, .error = err, .key = pick, \
	  .commands = rows, .reason = "this command has no row" }

#define LEGACY(call, fn) { .name = #call, .number = __NR_##call, .respell = fn }

#define SPAN(type, member) { offsetof(type, member), sizeof_field(type, member) }

/* Scalars */
#define UNUSED		{ .kind = SC_UNUSED }
#define INT		{ .kind = SC_INT }
#define LONG		{ .kind = SC_LONG }
#define FD		{ .kind = SC_FD }
#define OFLAGS		{ .kind = SC_OFLAGS }
#define MSG_FLAGS	{ .kind = SC_MSG_FLAGS }
#define OFFSET		{ .kind = SC_OFFSET }
#define SIZE_OF(arg)	{ .kind = SC_SIZE_OF, .ref = arg }
#define ADDRESS		{ .kind = SC_ADDRESS }
#define PRIVATE		{ .kind = SC_PRIVATE }

/* Text */
#define PATH		{ .kind = SC_PATH }
#define STRING(max)	{ .kind = SC_STRING, .size = max }
#define STRINGS		{ .kind = SC_STRINGS }

/* One object whose layout is the same on both ISAs */
#define OBJECT(type, acc, cond, members)				\
	{ .kind = SC_MEMORY, .access = acc, .when = cond,		\
	  .size = sizeof(type), .spans = members }
#define IN(type)		OBJECT(type, SC_READS, 0, NULL)
#define IN_FIELDS(type, spans)	OBJECT(type, SC_READS, 0, spans)
#define OUT(type)		OBJECT(type, SC_WRITES, SC_ON_SUCCESS, NULL)
#define OUT_IF(type, cond)	OBJECT(type, SC_WRITES, cond, NULL)
#define INOUT(type, cond, spans) OBJECT(type, SC_READS | SC_WRITES, cond, spans)

/* As many objects as argument @arg says */
#define ARRAY(type, arg, acc, members)					\
	{ .kind = SC_MEMORY, .access = SC_COUNTED | (acc), .ref = arg,	\
	  .size = sizeof(type), .spans = members }
#define IN_BYTES(arg)		ARRAY(char, arg, SC_READS, NULL)
#define OUT_BYTES(arg)		ARRAY(char, arg, SC_WRITES | SC_BY_RESULT, NULL)

#define IN_IOVEC(arg)	{ .kind = SC_IOVEC, .access = SC_READS, .ref = arg }
#define OUT_IOVEC(arg)	{ .kind = SC_IOVEC, .access = SC_WRITES, .ref = arg }
#define IN_MSGHDR	{ .kind = SC_MSGHDR, .access = SC_READS }
#define OUT_MSGHDR	{ .kind = SC_MSGHDR, .access = SC_WRITES }
#define SOCKADDR(arg)	{ .kind = SC_SOCKADDR, .ref = arg }
#define OUT_SIZED(arg)	{ .kind = SC_SIZED, .ref = arg }
#define SIZED_LENGTH	{ .kind = SC_SIZED_LENGTH }
#define FDSET(arg)	{ .kind = SC_FDSET, .ref = arg }
#define SIGSET_PAIR	{ .kind = SC_SIGSET_PAIR }
#define STAT		{ .kind = SC_STAT }
#define EPOLL_EVENT	{ .kind = SC_EPOLL_EVENT }
#define EPOLL_EVENTS(arg) { .kind = SC_EPOLL_EVENTS, .ref = arg }
#define SIGEVENT	{ .kind = SC_SIGEVENT }
#define IN_SIGINFO	{ .kind = SC_SIGINFO, .access = SC_READS }
#define OUT_SIGINFO	{ .kind = SC_SIGINFO, .access = SC_WRITES }

#endif /* _POPCORN_SYSCALL_ROWS_H */
