/* SPDX-License-Identifier: GPL-2.0 */
/* The notation of the table's rows. Only the table and its rows include this. */
#ifndef _POPCORN_SYSCALL_ROWS_H
#define _POPCORN_SYSCALL_ROWS_H

#include <linux/errno.h>
#include <linux/stddef.h>
#include <linux/time_types.h>
#include <linux/unistd.h>

#include "syscall/table.h"

/* Each list ends with a nameless row. */
extern const struct sc_row sc_fcntl_rows[];
extern const struct sc_row sc_file_rows[];
extern const struct sc_row sc_identity_rows[];
extern const struct sc_row sc_io_rows[];
extern const struct sc_row sc_ioctl_rows[];
extern const struct sc_row sc_ipc_rows[];
extern const struct sc_row sc_legacy_rows[];
extern const struct sc_row sc_memory_rows[];
extern const struct sc_row sc_mount_rows[];
extern const struct sc_row sc_net_rows[];
extern const struct sc_row sc_poll_rows[];
extern const struct sc_row sc_prctl_rows[];
extern const struct sc_row sc_process_rows[];
extern const struct sc_row sc_sched_rows[];
extern const struct sc_row sc_signal_rows[];
extern const struct sc_row sc_sockopt_rows[];
extern const struct sc_row sc_system_rows[];
extern const struct sc_row sc_time_rows[];

/* What picks a command: one argument, as an int. */
static inline u64 by_arg0(const u64 *args)
{
	return (u32)args[0];
}

static inline u64 by_arg1(const u64 *args)
{
	return (u32)args[1];
}

static inline u64 by_arg2(const u64 *args)
{
	return (u32)args[2];
}

/* A row's action is written among its flags. */
#define DOES(action)	(SC_DO_##action << 16)
#define TRAITS(flg)	.flags = (flg) & U16_MAX, .action = (flg) >> 16

#define ANY_ROW(label, nr, ...) \
	{ .name = label, .number = nr, .used = &(bool){ false }, __VA_ARGS__ }
#define ROW(label, nr, cls, flg, ...) \
	ANY_ROW(label, nr, .class = SC_##cls, TRAITS(flg), .args = { __VA_ARGS__ })
#define REFUSAL(label, nr, err, flg, why) \
	ANY_ROW(label, nr, .class = SC_REFUSED, TRAITS(flg), .error = err, .reason = why)

#define CALL(call, cls, flg, ...)	ROW(#call, __NR_##call, cls, flg, __VA_ARGS__)
#define LOCAL(call)			ROW(#call, __NR_##call, LOCAL, 0)
#define REFUSE(call, err, flg, why)	REFUSAL(#call, __NR_##call, err, flg, why)

/* A call whose command, @pick of its arguments, has the row that counts. */
#define MULTIPLEX(call, err, pick, rows, ...)				\
	ANY_ROW(#call, __NR_##call, .error = err, .key = pick, .commands = rows, \
		 .reason = "this command has no row", __VA_ARGS__)
#define COMMAND(cmd, cls, flg, ...)	ROW(#cmd, cmd, cls, flg, __VA_ARGS__)
#define LOCAL_COMMAND(cmd)		ROW(#cmd, cmd, LOCAL, 0)
#define REFUSE_COMMAND(cmd, err, flg, why) REFUSAL(#cmd, cmd, err, flg, why)

/* Reasons that several files give */
#define REMOVED		"Linux no longer has it, or never had"
#define ONE_ISA		"only one of the ISAs has it"
#define ADMINISTRATIVE	"it administers the node; run the tool unprotected"

#define SPAN(type, member) { offsetof(type, member), sizeof_field(type, member) }

/* Scalars */
#define UNUSED		{ .kind = SC_UNUSED }
#define INT		{ .kind = SC_INT }
#define LONG		{ .kind = SC_LONG }
#define MOVED		{ .kind = SC_LONG, .access = SC_MOVED }
#define MEMORY_SIZE	{ .kind = SC_LONG, .access = SC_SIZES_MEMORY }
#define FD		{ .kind = SC_FD }
#define OFLAGS		{ .kind = SC_OFLAGS }
#define MSG_FLAGS	{ .kind = SC_MSG_FLAGS }
#define OFFSET		{ .kind = SC_OFFSET }
#define MODE_FOR(arg)	{ .kind = SC_INT, .access = SC_IF_CREATING, .ref = arg }
#define SIZE_OF(arg)	{ .kind = SC_SIZE_OF, .ref = arg }
#define ADDRESS		{ .kind = SC_ADDRESS }
#define PRIVATE		{ .kind = SC_PRIVATE }

/* Text */
#define PATH		{ .kind = SC_PATH }
#define LINK_PATH	{ .kind = SC_PATH, .access = SC_NO_FOLLOW }
#define PATH_BY(arg)	{ .kind = SC_PATH, .ref = arg }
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
#define TIDIED(type, acc, fn) \
	{ .kind = SC_MEMORY, .access = acc, .size = sizeof(type), .tidy = fn }

/* As many objects as argument @arg says */
#define ARRAY(type, arg, acc, members)					\
	{ .kind = SC_MEMORY, .access = SC_COUNTED | (acc), .ref = arg,	\
	  .size = sizeof(type), .spans = members }
#define IN_BYTES(arg)		ARRAY(char, arg, SC_READS, NULL)
#define IN_TEXT(arg)		ARRAY(char, arg, SC_READS | SC_TEXT, NULL)
#define OUT_BYTES(arg)		ARRAY(char, arg, SC_WRITES | SC_BY_RESULT, NULL)
#define MESSAGE(arg, acc)						\
	{ .kind = SC_MEMORY, .access = SC_COUNTED | (acc), .ref = arg,	\
	  .size = 1, .header = sizeof(long) }

static inline size_t leading_size(void *object)
{
	return *(u32 *)object;
}

/* Room for an answer that starts with its own size, as a u32 */
#define OUT_SELF_SIZED(arg)						\
	{ .kind = SC_MEMORY, .access = SC_COUNTED | SC_WRITES, .ref = arg, \
	  .size = 1, .used = leading_size }

/* A u32 length, then more; the length leaves out the first @extra bytes. */
#define PREFIXED(acc, extra, if_zero)					\
	{ .kind = SC_PREFIXED, .access = acc, .header = extra,		\
	  .ref = if_zero, .used = leading_size }

#define IN_IOVEC(arg)	{ .kind = SC_IOVEC, .access = SC_READS, .ref = arg }
#define OUT_IOVEC(arg)	{ .kind = SC_IOVEC, .access = SC_WRITES, .ref = arg }
#define IN_MSGHDR	{ .kind = SC_MSGHDR, .access = SC_READS }
#define OUT_MSGHDR	{ .kind = SC_MSGHDR, .access = SC_WRITES }
#define SOCKADDR(arg)	{ .kind = SC_SOCKADDR, .ref = arg }
#define OUT_SIZED(arg)	{ .kind = SC_SIZED, .ref = arg }
/* The same, where the length counts even if the buffer is NULL. */
#define OUT_MEASURED(arg) { .kind = SC_SIZED, .access = SC_READS, .ref = arg }
#define SIZED_LENGTH	{ .kind = SC_SIZED_LENGTH }
#define FDSET(arg)	{ .kind = SC_FDSET, .ref = arg }
#define SIGSET_PAIR	{ .kind = SC_SIGSET_PAIR }
#define STAT		{ .kind = SC_STAT }
#define EPOLL_EVENT	{ .kind = SC_EPOLL_EVENT }
#define EPOLL_EVENTS(arg) { .kind = SC_EPOLL_EVENTS, .ref = arg }
#define SIGEVENT	{ .kind = SC_SIGEVENT }
#define IN_SIGINFO	{ .kind = SC_SIGINFO, .access = SC_READS }
#define OUT_SIGINFO	{ .kind = SC_SIGINFO, .access = SC_WRITES }
#define CAP_DATA(acc)	{ .kind = SC_CAP_DATA, .access = acc, .size = 3 * sizeof(u32) }
#define SEMID_DS(acc)	{ .kind = SC_SEMID_DS, .access = acc }
#define IFCONF		{ .kind = SC_IFCONF }
#define OPEN_HOW	{ .kind = SC_OPEN_HOW }

#define IN_TIMESPEC	IN(struct __kernel_timespec)
#define OUT_TIMESPEC	OUT(struct __kernel_timespec)

#endif /* _POPCORN_SYSCALL_ROWS_H */
