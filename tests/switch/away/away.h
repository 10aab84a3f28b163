/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of a program of tests/calls, so that popcorn-clang can build it. It supplies what
 * glibc has and musl lacks, and leaves home after every check.
 */
#include <errno.h>
#include <fcntl.h>
#include <migrate.h>
#include <stdint.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/fs.h>
#include <linux/limits.h>
#include <linux/mount.h>
#include <linux/stat.h>

#define MADV_POPULATE_READ	22
#define MADV_POPULATE_WRITE	23
#define MADV_DONTNEED_LOCKED	24

#define close_range(...)	syscall(SYS_close_range, __VA_ARGS__)
#define epoll_pwait2(...)	syscall(SYS_epoll_pwait2, __VA_ARGS__, 8L)
#define execveat(...)		syscall(SYS_execveat, __VA_ARGS__)
#define fsconfig(...)		syscall(SYS_fsconfig, __VA_ARGS__)
#define fsmount(...)		syscall(SYS_fsmount, __VA_ARGS__)
#define fsopen(...)		syscall(SYS_fsopen, __VA_ARGS__)
#define fspick(...)		syscall(SYS_fspick, __VA_ARGS__)
#define mount_setattr(...)	syscall(SYS_mount_setattr, __VA_ARGS__)
#define move_mount(...)		syscall(SYS_move_mount, __VA_ARGS__)
#define open_tree(...)		syscall(SYS_open_tree, __VA_ARGS__)
#define statx(...)		syscall(SYS_statx, __VA_ARGS__)
#define tgkill(...)		syscall(SYS_tgkill, __VA_ARGS__)

struct termio {
	unsigned short c_iflag, c_oflag, c_cflag, c_lflag;
	unsigned char c_line, c_cc[8];
};

static int home_node;

__attribute__((constructor)) static void note_home(void)
{
	home_node = current_nid();
}

/* The lab has nodes 0 and 1. Where the program does not switch, this does nothing. */
static inline void leave_home(void)
{
	int error = errno;

	migrate(!home_node, NULL, NULL);
	errno = error;
}

#define BETWEEN_CALLS() leave_home()
