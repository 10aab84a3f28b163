// SPDX-License-Identifier: MIT
/* Generic system calls as x86-64's: other numbers, four open flags and three structures. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/stat.h>

#include "native.h"
#include "x86_64_numbers.h"

/* From here on, Linux gives a call the same number everywhere. */
#define FIRST_COMMON_NUMBER	424
#define LAST_COMMON_NUMBER	1023

#define X86_O_DIRECT		0040000
#define X86_O_LARGEFILE		0100000
#define X86_O_DIRECTORY		0200000
#define X86_O_NOFOLLOW		0400000
#define MOVED_FLAGS		(O_DIRECT | O_LARGEFILE | O_DIRECTORY | O_NOFOLLOW)

struct x86_stat {
	uint64_t dev, ino, nlink;
	uint32_t mode, uid, gid, padding;
	uint64_t rdev;
	int64_t size, blksize, blocks;
	struct timespec atime, mtime, ctime;
	int64_t unused[3];
};

struct x86_epoll_event {
	uint32_t events;
	uint64_t data;
} __attribute__((packed));

struct x86_semid_ds {
	struct ipc_perm perm;
	int64_t otime, unused1, ctime, unused2;
	uint64_t nsems, unused3[2];
};

struct open_how {
	uint64_t flags, mode, resolve;
};

struct call {
	const volatile int *cancel;
	long nr;
	long arg[6];
};

/* Each entry is one more than the number, so that 0 means none. */
#define ROW(name) [SYS_##name] = X86_64_##name + 1,
static const uint16_t numbers[FIRST_COMMON_NUMBER] = { FOR_EACH_OLDER_SYSCALL(ROW) };

static long trap(const struct call *call)
{
	const long *arg = call->arg;

	if (call->cancel)
		return __popcorn_cancellable_trap(arg[0], arg[1], arg[2], arg[3], arg[4], arg[5],
						  call->nr, call->cancel);
	return __popcorn_trap(arg[0], arg[1], arg[2], arg[3], arg[4], arg[5], call->nr);
}

/* With argument @index pointing to @native instead. */
static long trap_with(const struct call *call, int index, void *native)
{
	struct call changed = *call;

	changed.arg[index] = (long)native;
	return trap(&changed);
}

static long native_flags(long flags)
{
	return (flags & ~MOVED_FLAGS) |
	       (flags & O_DIRECT ? X86_O_DIRECT : 0) |
	       (flags & O_LARGEFILE ? X86_O_LARGEFILE : 0) |
	       (flags & O_DIRECTORY ? X86_O_DIRECTORY : 0) |
	       (flags & O_NOFOLLOW ? X86_O_NOFOLLOW : 0);
}

static long neutral_flags(long flags)
{
	return (flags & ~MOVED_FLAGS) |
	       (flags & X86_O_DIRECT ? O_DIRECT : 0) |
	       (flags & X86_O_LARGEFILE ? O_LARGEFILE : 0) |
	       (flags & X86_O_DIRECTORY ? O_DIRECTORY : 0) |
	       (flags & X86_O_NOFOLLOW ? O_NOFOLLOW : 0);
}

static long with_flags(struct call *call, int index)
{
	call->arg[index] = native_flags(call->arg[index]);
	return trap(call);
}

static long do_fcntl(struct call *call)
{
	int command = (int)call->arg[1];
	long result = command == F_SETFL ? with_flags(call, 2) : trap(call);

	return command == F_GETFL && result >= 0 ? neutral_flags(result) : result;
}

static long do_openat2(struct call *call)
{
	const struct open_how *how = (const struct open_how *)call->arg[2];
	size_t size = call->arg[3];
	struct open_how native;

	if (!how || size < sizeof(native))
		return trap(call);
	for (size_t i = sizeof(native); i < size; i++)
		if (((const char *)how)[i])
			return -E2BIG;
	native = *how;
	native.flags = native_flags((long)native.flags);
	call->arg[3] = sizeof(native);
	return trap_with(call, 2, &native);
}

static long do_stat(struct call *call, int index)
{
	struct stat *stat = (struct stat *)call->arg[index];
	struct x86_stat native = {};
	long result;

	if (!stat)
		return trap(call);
	result = trap_with(call, index, &native);
	if (!result)
		*stat = (struct stat){
			.st_dev = native.dev,
			.st_ino = native.ino,
			.st_mode = native.mode,
			.st_nlink = native.nlink,
			.st_uid = native.uid,
			.st_gid = native.gid,
			.st_rdev = native.rdev,
			.st_size = native.size,
			.st_blksize = (blksize_t)native.blksize,
			.st_blocks = native.blocks,
			.st_atim = native.atime,
			.st_mtim = native.mtime,
			.st_ctim = native.ctime,
		};
	return result;
}

static long do_epoll_ctl(struct call *call)
{
	const struct epoll_event *event = (const struct epoll_event *)call->arg[3];
	struct x86_epoll_event native;

	if (!event || (int)call->arg[1] == EPOLL_CTL_DEL)
		return trap(call);
	native = (struct x86_epoll_event){ event->events, event->data.u64 };
	return trap_with(call, 3, &native);
}

/* The kernel's events are the smaller, so they are spread out in place, last first. */
static long do_epoll_wait(struct call *call)
{
	char *events = (char *)call->arg[1];
	long count = trap(call);

	for (long i = count - 1; i >= 0; i--) {
		struct x86_epoll_event native;
		uint64_t words[2];

		memcpy(&native, events + i * sizeof(native), sizeof(native));
		words[0] = native.events;
		words[1] = native.data;
		memcpy(events + i * sizeof(struct epoll_event), words, sizeof(words));
	}
	return count;
}

static long do_semctl(struct call *call)
{
	struct semid_ds *set = (struct semid_ds *)call->arg[3];
	struct x86_semid_ds native = {};
	int command = (int)call->arg[2];
	long result;

	/* IPC_SET reads only the permissions, which come first in both. */
	if (!set || (command != IPC_STAT && command != SEM_STAT && command != SEM_STAT_ANY))
		return trap(call);
	result = trap_with(call, 3, &native);
	if (result >= 0)
		*set = (struct semid_ds){
			.sem_perm = native.perm,
			.sem_otime = native.otime,
			.sem_ctime = native.ctime,
			.sem_nsems = native.nsems,
		};
	return result;
}

long __popcorn_isa_syscall(const volatile int *cancel, long nr,
			   long a, long b, long c, long d, long e, long f)
{
	struct call call = { cancel, nr, { a, b, c, d, e, f } };

	if (nr < 0 || nr > LAST_COMMON_NUMBER)
		return -ENOSYS;
	if (nr < FIRST_COMMON_NUMBER) {
		if (!numbers[nr])
			return -ENOSYS;
		call.nr = numbers[nr] - 1;
	}

	switch (nr) {
	case SYS_pipe2:
	case SYS_fanotify_init:
		return with_flags(&call, 1);
	case SYS_openat:
	case SYS_open_by_handle_at:
		return with_flags(&call, 2);
	case SYS_openat2:
		return do_openat2(&call);
	case SYS_fcntl:
		return do_fcntl(&call);
	case SYS_fstat:
		return do_stat(&call, 1);
	case SYS_newfstatat:
		return do_stat(&call, 2);
	case SYS_epoll_ctl:
		return do_epoll_ctl(&call);
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
		return do_epoll_wait(&call);
	case SYS_semctl:
		return do_semctl(&call);
	case SYS_clone:
		call.arg[3] = e;
		call.arg[4] = d;
		return trap(&call);
	default:
		return trap(&call);
	}
}
