/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of system calls. A row describes a call in its canonical spelling,
 * which is the one that both ISAs have; rows/rows.h has the notation.
 */
#ifndef _POPCORN_SYSCALL_TABLE_H
#define _POPCORN_SYSCALL_TABLE_H

#include <linux/bits.h>
#include <linux/types.h>

#include "syscall/limits.h"

enum sc_class {
	SC_REFUSED,	/* never runs */
	SC_LOCAL,	/* has no effect outside the process */
	SC_INPUT,	/* learns about the outside, or consumes from it */
	SC_OUTPUT,	/* changes the outside */
	SC_CONTROL,	/* changes the process's code, privilege or lifetime */
};

/* Usually sleeps, whatever its descriptors are. */
#define SC_SLEEPS	BIT(0)
/* Moves as many bytes as it can, and says how many. */
#define SC_STREAM	BIT(1)
/* On a connected socket, does what send() does. */
#define SC_SEND		BIT(2)
/* Never sleeps for long, and must not overlap with other threads' code. */
#define SC_ATOMIC	BIT(3)
/* Returns open flags. */
#define SC_RET_OFLAGS	BIT(4)
/* A refusal that programs expect and recover from: it raises no event. */
#define SC_QUIET	BIT(5)
/* Sets state that local calls depend on, so every copy of the process runs it. */
#define SC_MIRRORED	BIT(6)
/* An output that can give privilege to a file or to a process, or load a module. */
#define SC_GRANTS	BIT(7)
/* Has no effect and does not block, if its flags and descriptors allow. */
#define SC_QUERY	BIT(8)
/* Changes what a path or a position means to another thread. */
#define SC_REDIRECTS	BIT(9)
/* A query by which a dynamic loader finds its files. */
#define SC_SEARCHES	BIT(10)
/* Waits for any of several descriptors. */
#define SC_POLLS	BIT(11)
/* Changes which addresses are mapped, or how. */
#define SC_REMAPS	BIT(12)
/* Tells the size of the file that its path names. */
#define SC_DESCRIBES	BIT(13)
/* An input that changes the open file, so an output if anyone else may have that. */
#define SC_TUNES_FILE	BIT(14)
/* An input that hands its arguments on, so an output if a driver or a server gets them. */
#define SC_ASKS_FILE	BIT(15)

/* What a call does, where an engine needs more than its class and arguments. */
enum sc_action {
	SC_ORDINARY,
	/* Files */
	SC_DO_OPEN,
	SC_DO_MKDIR,
	SC_DO_CLOSE,
	SC_DO_CLOSE_MANY,	/* or as a side effect */
	SC_DO_SEEK,
	SC_DO_READ,
	SC_DO_PREAD,
	SC_DO_WRITE,
	SC_DO_STAT,		/* by a descriptor, with or without a path */
	SC_DO_STATX,
	SC_DO_ACCESS,
	SC_DO_READ_LINK,
	SC_DO_LIST,
	SC_DO_SYNC,
	SC_DO_RESIZE,
	SC_DO_SENDFILE,
	SC_DO_SPLICE,
	SC_DO_FORWARD,		/* what argument 0 has next, unseen by the caller */
	SC_DO_PAIR,		/* makes both ends of a pipe or a connection */
	SC_DO_SET_FLAGS,
	SC_DO_SET_BLOCKING,
	SC_DO_CHROOT,
	SC_DO_WATCH,
	/* Sockets, and waiting for them */
	SC_DO_ACCEPT,
	SC_DO_SHUTDOWN,
	SC_DO_MANY_MESSAGES,
	SC_DO_SELECT,
	SC_DO_EPOLL_CREATE,
	SC_DO_EPOLL_CTL,
	SC_DO_EPOLL_WAIT,
	/* Memory */
	SC_DO_BRK,
	SC_DO_MMAP,
	SC_DO_MUNMAP,
	SC_DO_MREMAP,
	SC_DO_MPROTECT,
	SC_DO_MADVISE,
	SC_DO_PROBE_RETURN,
	SC_DO_MSYNC,
	SC_DO_SHMAT,
	SC_DO_SHMDT,
	/* Processes and threads */
	SC_DO_CLONE,
	SC_DO_EXEC,
	SC_DO_EXIT,
	SC_DO_EXIT_GROUP,
	SC_DO_REAP,
	SC_DO_SET_TID,
	SC_DO_GET_ID,
	SC_DO_SET_ID,
	SC_DO_CONFINE,
	SC_DO_FUTEX_WAIT,
	SC_DO_FUTEX_WAKE,
	SC_DO_PI_LOCK,
	SC_DO_PI_UNLOCK,
	SC_DO_GET_LOG,
	SC_DO_ATOMIC,
	SC_DO_KEEP_TURN,
	SC_DO_YIELD,
	SC_DO_BARRIER,
	/* Signals, time and chance */
	SC_DO_SIGACTION,
	SC_DO_SIGMASK,
	SC_DO_SIGRETURN,
	SC_DO_ALTSTACK,
	SC_DO_READ_CLOCK,
	SC_DO_READ_TIME,	/* of day, in microseconds */
	SC_DO_TIMER_CREATE,
	SC_DO_TIMER_DELETE,
	SC_DO_RANDOM,
	SC_NR_ACTIONS
};

/* Part of the wire format: add at the end. */
enum sc_kind {
	SC_UNUSED,		/* the handler gets 0 */
	SC_INT,
	SC_LONG,
	SC_FD,
	SC_OFLAGS,		/* open flags, which differ between the ISAs */
	SC_MSG_FLAGS,
	SC_OFFSET,		/* a file position, or -1 */
	SC_SIZE_OF,		/* counts only if the pointer @ref is set */
	SC_ADDRESS,		/* only whether it is NULL is compared */
	SC_PRIVATE,		/* depends on the address space: not compared */
	SC_PATH,		/* @ref, if not 0, has AT_SYMLINK_NOFOLLOW */
	SC_STRING,		/* cut off after @size bytes */
	SC_STRINGS,		/* as argv */
	SC_MEMORY,		/* @size bytes, or @ref elements of @size bytes */
	SC_IOVEC,		/* @ref entries */
	SC_SOCKADDR,		/* @ref bytes */
	SC_SIZED,		/* written; @ref points to its length */
	SC_SIZED_LENGTH,	/* that pointer */
	SC_MSGHDR,
	SC_FDSET,		/* @ref bits */
	SC_SIGSET_PAIR,		/* the last argument of pselect6() */
	SC_STAT,
	SC_EPOLL_EVENT,
	SC_EPOLL_EVENTS,	/* at most @ref */
	SC_SIGEVENT,
	SC_SIGINFO,
	SC_PREFIXED,		/* starts with its length, which is @ref if 0 */
	SC_CAP_DATA,		/* as long as the version in argument 0 says */
	SC_SEMID_DS,
	SC_IFCONF,
	SC_OPEN_HOW,		/* see capture/open.c */
	SC_FLEXIBLE,		/* @size bytes, and then as many as @tail says */
	SC_ETHTOOL,		/* an ifreq that points to the same */
	SC_NR_KINDS
};

/* What the kernel does with the memory that an argument points to. */
#define SC_READS	BIT(0)
#define SC_WRITES	BIT(1)
/* @ref holds the number of elements. */
#define SC_COUNTED	BIT(2)
/* The call's result is the number of elements written. */
#define SC_BY_RESULT	BIT(3)
/* @ref holds a length, with one element for each page of it. */
#define SC_PER_PAGE	BIT(4)
/* What follows a NUL is ignored. */
#define SC_TEXT		BIT(5)
/* Of an integer: it counts only if the open flags at @ref create a file. */
#define SC_IF_CREATING	BIT(6)
/* Of an integer: it is how many bytes go from one descriptor to another. */
#define SC_MOVED	BIT(7)
/* Of a path: a symbolic link at its end is the file that is meant. */
#define SC_NO_FOLLOW	BIT(8)
/* Of an integer: it may be the size of some shared memory. */
#define SC_SIZES_MEMORY	BIT(9)

/* Which results mean that the kernel wrote. */
enum sc_when {
	SC_ON_SUCCESS,
	SC_ON_POSITIVE,
	SC_ON_INTERRUPT,
	SC_ON_OVERFLOW,		/* or on success */
	SC_ALWAYS,
};

/* A member of a struct. A list of them ends with an empty one. */
struct sc_span {
	u16 offset;
	u16 size;
};

/**
 * struct sc_arg - one argument of a call
 * @kind: an &enum sc_kind.
 * @when: an &enum sc_when.
 * @access: SC_READS and its kin.
 * @ref: the index of the argument that sizes this one.
 * @size: in bytes.
 * @header: bytes that come first, and that no count includes.
 * @limit: if not 0, the handler refuses more elements without reading any.
 * @spans: the members that the kernel reads, or NULL for all bytes. The rest
 *	   is not compared, and the handler sees zeroes there.
 * @tidy: zeroes what the kernel ignores in an object, where that depends on
 *	  the object's contents.
 * @tail: how many bytes may be written after an object. It may lower the object's count.
 * @used: how many bytes of that room, or of an array, the handler's answer says that it took.
 */
struct sc_arg {
	u8 kind;
	u8 when;
	u16 access;
	u8 ref;
	u16 size;
	u16 header;
	u16 limit;
	const struct sc_span *spans;
	void (*tidy)(void *object);
	size_t (*tail)(void *object);
	size_t (*used)(void *object);
};

struct sc_call;

/**
 * struct sc_row - a system call, or one command of a multiplexed one
 * @name: the call's or the command's.
 * @number: the call's on this ISA, or the command's key.
 * @class: an &enum sc_class.
 * @action: an &enum sc_action.
 * @flags: SC_SLEEPS and its kin.
 * @error: what a refusal returns, or a command that has no row.
 * @reason: why it is refused.
 * @args: its arguments.
 * @commands: rows for the commands, ending with a nameless one.
 * @key: picks the command from the arguments.
 * @respell: turns a legacy spelling into a canonical call, and returns that
 *	     call's number or an error.
 * @used: set when a protected task asks for this row.
 */
struct sc_row {
	const char *name;
	u64 number;
	u8 class;
	u8 action;
	u16 flags;
	u16 error;
	const char *reason;
	struct sc_arg args[SC_MAX_ARGS];
	const struct sc_row *commands;
	u64 (*key)(const u64 *args);
	int (*respell)(struct sc_call *call);
	bool *used;
};

int sc_table_init(void);
const struct sc_row *sc_row_by_number(int nr);
const struct sc_row *sc_command_row(const struct sc_row *row, u64 key);
u32 sc_call_id(int nr);
u32 sc_reading_id(bool of_day);
const struct sc_row *sc_row_by_id(u32 id);

void sc_listing_init(void);
void sc_listing_exit(void);

#endif /* _POPCORN_SYSCALL_TABLE_H */
