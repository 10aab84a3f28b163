/* SPDX-License-Identifier: GPL-2.0 */
/* Where the two ABIs differ, and the neutral form of each difference. */
#ifndef _POPCORN_SYSCALL_ABI_H
#define _POPCORN_SYSCALL_ABI_H

#include <linux/ptrace.h>
#include <linux/sem.h>
#include <linux/stat.h>

/* Both ISAs are little-endian and LP64, so all else is sent as it is. */
static_assert(!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && BITS_PER_LONG == 64);

struct sc_stat {
	u64 dev;
	u64 ino;
	u64 rdev;
	s64 size;
	s64 blocks;
	s64 atime, atime_nsec;
	s64 mtime, mtime_nsec;
	s64 ctime, ctime_nsec;
	u32 mode;
	u32 nlink;
	u32 uid;
	u32 gid;
	s64 blksize;
};

struct sc_epoll_event {
	u32 events;
	u64 key;
} __packed;

struct sc_semid_ds {
	struct ipc64_perm perm;
	s64 otime;
	s64 ctime;
	u64 nsems;
};

void sc_semid_pack(struct sc_semid_ds *to, const struct semid64_ds *from);
void sc_semid_unpack(struct semid64_ds *to, const struct sc_semid_ds *from);
void sc_stat_pack(struct sc_stat *to, const struct stat *from);
void sc_stat_unpack(struct stat *to, const struct sc_stat *from);
u32 sc_oflags_pack(u32 flags);
u32 sc_oflags_unpack(u32 flags);

#ifdef CONFIG_ARM64
static inline void sc_set_arguments(struct pt_regs *regs, const u64 *args)
{
	memcpy(regs->regs, args, 6 * sizeof(*args));
}

/* The canonical order is flags, stack, parent_tid, child_tid, tls. */
static inline void sc_swap_clone_args(u64 *args)
{
	swap(args[3], args[4]);
}
#else
static inline void sc_set_arguments(struct pt_regs *regs, const u64 *args)
{
	regs->di = args[0];
	regs->si = args[1];
	regs->dx = args[2];
	regs->r10 = args[3];
	regs->r8 = args[4];
	regs->r9 = args[5];
}

static inline void sc_swap_clone_args(u64 *args)
{
}
#endif

#endif /* _POPCORN_SYSCALL_ABI_H */
