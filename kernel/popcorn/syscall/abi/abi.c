// SPDX-License-Identifier: GPL-2.0
/* Converting between this ISA's layouts and the neutral ones. */

#include <linux/fcntl.h>
#include <linux/poll.h>

#include "syscall/abi/abi.h"

/* Outputs are made neutral where the handler left them. */
static_assert(sizeof(struct sc_stat) <= sizeof(struct stat));
static_assert(sizeof(struct sc_semid_ds) <= sizeof(struct semid64_ds));
static_assert(sizeof(struct sc_epoll_event) <= sizeof(struct epoll_event));

/* The same four bits, in another order. The neutral one is asm-generic's. */
static const struct {
	u32 native;
	u32 neutral;
} oflags[] = {
	{ O_DIRECT,	0040000 },
	{ O_LARGEFILE,	0100000 },
	{ O_DIRECTORY,	0200000 },
	{ O_NOFOLLOW,	0400000 },
};

#define MOVED_OFLAGS (O_DIRECT | O_LARGEFILE | O_DIRECTORY | O_NOFOLLOW)
static_assert(MOVED_OFLAGS == 0740000);

u32 sc_oflags_pack(u32 flags)
{
	u32 neutral = flags & ~MOVED_OFLAGS;
	int i;

	for (i = 0; i < ARRAY_SIZE(oflags); i++)
		if (flags & oflags[i].native)
			neutral |= oflags[i].neutral;
	return neutral;
}

u32 sc_oflags_unpack(u32 flags)
{
	u32 native = flags & ~MOVED_OFLAGS;
	int i;

	for (i = 0; i < ARRAY_SIZE(oflags); i++)
		if (flags & oflags[i].neutral)
			native |= oflags[i].native;
	return native;
}

void sc_stat_pack(struct sc_stat *to, const struct stat *from)
{
	*to = (struct sc_stat){
		.dev = from->st_dev,
		.ino = from->st_ino,
		.rdev = from->st_rdev,
		.size = from->st_size,
		.blocks = from->st_blocks,
		.atime = from->st_atime,
		.atime_nsec = from->st_atime_nsec,
		.mtime = from->st_mtime,
		.mtime_nsec = from->st_mtime_nsec,
		.ctime = from->st_ctime,
		.ctime_nsec = from->st_ctime_nsec,
		.mode = from->st_mode,
		.nlink = from->st_nlink,
		.uid = from->st_uid,
		.gid = from->st_gid,
		.blksize = from->st_blksize,
	};
}

void sc_stat_unpack(struct stat *to, const struct sc_stat *from)
{
	memset(to, 0, sizeof(*to));
	to->st_dev = from->dev;
	to->st_ino = from->ino;
	to->st_rdev = from->rdev;
	to->st_size = from->size;
	to->st_blocks = from->blocks;
	to->st_atime = from->atime;
	to->st_atime_nsec = from->atime_nsec;
	to->st_mtime = from->mtime;
	to->st_mtime_nsec = from->mtime_nsec;
	to->st_ctime = from->ctime;
	to->st_ctime_nsec = from->ctime_nsec;
	to->st_mode = from->mode;
	to->st_nlink = from->nlink;
	to->st_uid = from->uid;
	to->st_gid = from->gid;
	to->st_blksize = from->blksize;
}

void sc_semid_pack(struct sc_semid_ds *to, const struct semid64_ds *from)
{
	memcpy(&to->perm, &from->sem_perm, sizeof(to->perm));
	to->otime = from->sem_otime;
	to->ctime = from->sem_ctime;
	to->nsems = from->sem_nsems;
}

void sc_semid_unpack(struct semid64_ds *to, const struct sc_semid_ds *from)
{
	memset(to, 0, sizeof(*to));
	memcpy(&to->sem_perm, &from->perm, sizeof(to->sem_perm));
	to->sem_otime = from->otime;
	to->sem_ctime = from->ctime;
	to->sem_nsems = from->nsems;
}
