// SPDX-License-Identifier: GPL-2.0
/* Calls on names and on the metadata of files. */

#include <linux/fcntl.h>
#include <linux/limits.h>
#include <linux/stat.h>
#include <asm/statfs.h>

#include "syscall/rows/rows.h"

/* One byte more than fits, so that a name that is too long is still refused. */
#define XATTR_NAME	STRING(XATTR_NAME_MAX + 1)
#define MEMFD_NAME	STRING(NAME_MAX - sizeof("memfd:") + 2)

#define FILE_HANDLE(acc) PREFIXED(acc, 2 * sizeof(u32), 0)

static void tidy_times(void *object)
{
	struct __kernel_timespec *time = object;
	int i;

	for (i = 0; i < 2; i++)
		if (time[i].tv_nsec == UTIME_NOW || time[i].tv_nsec == UTIME_OMIT)
			time[i].tv_sec = 0;
}

static u64 by_mount_id_width(const u64 *args)
{
	return args[4] & AT_HANDLE_MNT_ID_UNIQUE;
}

static const struct sc_row handle_commands[] = {
	ROW("default", 0, INPUT, 0,
	    FD, PATH, FILE_HANDLE(SC_WRITES), OUT_IF(int, SC_ON_OVERFLOW), INT),
	COMMAND(AT_HANDLE_MNT_ID_UNIQUE, INPUT, 0,
		FD, PATH, FILE_HANDLE(SC_WRITES), OUT_IF(u64, SC_ON_OVERFLOW), INT),
	{}
};

const struct sc_row sc_file_rows[] = {
	/* Inputs when they can change nothing; see mvx/leader/classify.c. */
	CALL(openat, OUTPUT, SC_QUERY | DOES(OPEN), FD, PATH, OFLAGS, MODE_FOR(2)),
	CALL(openat2, OUTPUT, SC_QUERY | DOES(OPEN), FD, PATH, OFLAGS, LONG, LONG, OPEN_HOW),
	MULTIPLEX(name_to_handle_at, EINVAL, by_mount_id_width, handle_commands),
	CALL(open_by_handle_at, OUTPUT, 0, FD, FILE_HANDLE(SC_READS), OFLAGS),
	CALL(memfd_create, INPUT, 0, MEMFD_NAME, INT),

	CALL(newfstatat, INPUT, SC_QUERY | SC_SEARCHES | SC_DESCRIBES | DOES(STAT),
	     FD, PATH_BY(3), STAT, INT),
	CALL(fstat, INPUT, SC_QUERY | DOES(STAT), FD, STAT),
	CALL(statx, INPUT, SC_QUERY | SC_DESCRIBES | DOES(STATX),
	     FD, PATH_BY(2), INT, INT, OUT(struct statx)),
	CALL(statfs, INPUT, SC_QUERY, PATH, OUT(struct statfs)),
	CALL(fstatfs, INPUT, SC_QUERY, FD, OUT(struct statfs)),
	CALL(faccessat, INPUT, SC_QUERY | SC_SEARCHES | DOES(ACCESS), FD, PATH, INT),
	CALL(faccessat2, INPUT, SC_QUERY | DOES(ACCESS), FD, PATH_BY(3), INT, INT),
	CALL(readlinkat, INPUT, SC_QUERY | SC_SEARCHES | DOES(READ_LINK),
	     FD, LINK_PATH, OUT_BYTES(3), INT),
	CALL(getdents64, INPUT, SC_QUERY | DOES(LIST), FD, OUT_BYTES(2), INT),

	CALL(getcwd, INPUT, SC_QUERY | SC_SEARCHES, OUT_BYTES(1), LONG),
	CALL(chdir, INPUT, SC_MIRRORED | SC_REDIRECTS, PATH),
	CALL(fchdir, INPUT, SC_REDIRECTS, FD),
	CALL(chroot, CONTROL, DOES(CHROOT), PATH),
	CALL(umask, INPUT, SC_REDIRECTS, INT),

	CALL(mkdirat, OUTPUT, DOES(MKDIR), FD, PATH, INT),
	CALL(mknodat, OUTPUT, SC_GRANTS, FD, PATH, INT, INT),
	CALL(unlinkat, OUTPUT, 0, FD, PATH, INT),
	CALL(symlinkat, OUTPUT, 0, PATH, FD, PATH),
	CALL(linkat, OUTPUT, 0, FD, PATH, FD, PATH, INT),
	CALL(renameat, OUTPUT, 0, FD, PATH, FD, PATH),
	CALL(renameat2, OUTPUT, 0, FD, PATH, FD, PATH, INT),

	CALL(truncate, OUTPUT, 0, PATH, LONG),
	CALL(fchmod, OUTPUT, SC_GRANTS, FD, INT),
	CALL(fchmodat, OUTPUT, SC_GRANTS, FD, PATH, INT),
	CALL(fchmodat2, OUTPUT, SC_GRANTS, FD, PATH, INT, INT),
	CALL(fchown, OUTPUT, SC_GRANTS, FD, INT, INT),
	CALL(fchownat, OUTPUT, SC_GRANTS, FD, PATH, INT, INT, INT),
	CALL(utimensat, OUTPUT, 0,
	     FD, PATH, TIDIED(struct __kernel_timespec[2], SC_READS, tidy_times), INT),

	CALL(setxattr, OUTPUT, SC_GRANTS, PATH, XATTR_NAME, IN_BYTES(3), LONG, INT),
	CALL(lsetxattr, OUTPUT, SC_GRANTS, PATH, XATTR_NAME, IN_BYTES(3), LONG, INT),
	CALL(fsetxattr, OUTPUT, SC_GRANTS, FD, XATTR_NAME, IN_BYTES(3), LONG, INT),
	CALL(getxattr, INPUT, 0, PATH, XATTR_NAME, OUT_BYTES(3), LONG),
	CALL(lgetxattr, INPUT, 0, LINK_PATH, XATTR_NAME, OUT_BYTES(3), LONG),
	CALL(fgetxattr, INPUT, SC_ASKS_FILE, FD, XATTR_NAME, OUT_BYTES(3), LONG),
	CALL(listxattr, INPUT, 0, PATH, OUT_BYTES(2), LONG),
	CALL(llistxattr, INPUT, 0, LINK_PATH, OUT_BYTES(2), LONG),
	CALL(flistxattr, INPUT, 0, FD, OUT_BYTES(2), LONG),
	CALL(removexattr, OUTPUT, SC_GRANTS, PATH, XATTR_NAME),
	CALL(lremovexattr, OUTPUT, SC_GRANTS, PATH, XATTR_NAME),
	CALL(fremovexattr, OUTPUT, SC_GRANTS, FD, XATTR_NAME),

	CALL(inotify_init1, INPUT, 0, INT),
	/* Its path does not start at its descriptor, as an input's must. */
	CALL(inotify_add_watch, OUTPUT, DOES(WATCH), FD, PATH, INT),
	CALL(inotify_rm_watch, INPUT, SC_TUNES_FILE, FD, INT),
	CALL(fanotify_init, INPUT, 0, INT, OFLAGS),
	/* A permission mark makes other processes wait. */
	CALL(fanotify_mark, OUTPUT, 0, FD, INT, LONG, FD, PATH),
	{}
};
