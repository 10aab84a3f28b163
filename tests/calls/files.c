// SPDX-License-Identifier: GPL-2.0
/* Names, metadata and watches. */
#include <dirent.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "check.h"
#include "kselftest_harness.h"

#define TMPFS_MAGIC		0x01021994
#define HANDLE_MNT_ID_UNIQUE	1

CASE(open_flags_that_differ_between_the_isas)
{
	int fd;

	file_with("file", "text");
	OK(symlink("file", "link"));
	FAILS(ENOTDIR, open("file", O_RDONLY | O_DIRECTORY));
	FAILS(ELOOP, open("link", O_RDONLY | O_NOFOLLOW));
	FAILS(EEXIST, open("file", O_CREAT | O_EXCL, 0600));
	fd = OK(openat(OK(open(".", O_PATH)), ".", O_DIRECTORY | O_NOFOLLOW));
	EQ(O_DIRECTORY | O_NOFOLLOW, fcntl(fd, F_GETFL) & (O_DIRECTORY | O_NOFOLLOW | O_DIRECT));
	EQ(1, write(OK(open(".", O_TMPFILE | O_WRONLY, 0600)), "x", 1));
}

CASE(paths_at_the_limits)
{
	static char path[PATH_MAX + 1];
	char *edge = pages(2) + PAGE;

	memset(path, '/', PATH_MAX - 1);
	OK(access(path, F_OK));
	path[PATH_MAX - 1] = '/';
	FAILS(ENAMETOOLONG, access(path, F_OK));
	FAILS(ENOENT, access("", F_OK));
	FAILS(EFAULT, access(BAD_POINTER, F_OK));
	OK(munmap(edge, PAGE));
	edge[-2] = '.';
	OK(access(edge - 2, F_OK));
}

CASE(metadata)
{
	struct timespec times[] = { { 1000, 1 }, { 2000, 2 } };
	int fd = file_with("file", "12345");
	struct statx extended;
	struct statfs system;
	struct stat status;

	OK(fchown(fd, 12, 34));
	OK(fchmod(fd, 0640));
	OK(futimens(fd, times));
	OK(link("file", "other"));
	OK(syscall(SYS_fstat, fd, &status));
	EQ(S_IFREG | 0640, status.st_mode);
	EQ(2, status.st_nlink);
	EQ(12, status.st_uid);
	EQ(34, status.st_gid);
	EQ(5, status.st_size);
	EQ(PAGE, status.st_blksize);
	EQ(8, status.st_blocks);
	EQ(1000, status.st_atim.tv_sec);
	EQ(2, status.st_mtim.tv_nsec);
	EQ(status.st_ino, status_of("other").st_ino);
	EQ(0x103, status_of("/dev/null").st_rdev);
	FAILS(EFAULT, stat("file", BAD_POINTER));

	OK(statx(AT_FDCWD, "file", 0, STATX_BASIC_STATS, &extended));
	EQ(status.st_ino, extended.stx_ino);
	EQ(2000, extended.stx_mtime.tv_sec);
	OK(statfs(".", &system));
	EQ(TMPFS_MAGIC, system.f_type);
	OK(fstatfs(fd, &system));
	EQ(NAME_MAX, system.f_namelen);
}

CASE(permissions_and_times)
{
	struct timespec times[] = { { 7, 0 }, { 9, UTIME_OMIT } };

	file_with("file", "");
	OK(syscall(SYS_faccessat, AT_FDCWD, "file", R_OK));
	FAILS(EACCES, syscall(SYS_faccessat2, AT_FDCWD, "file", X_OK, AT_EACCESS));
	OK(fchmodat(AT_FDCWD, "file", 0600, 0));
	EQ(0600, status_of("file").st_mode & 0777);
	OK(syscall(NR_FCHMODAT2, AT_FDCWD, "file", 0400, AT_SYMLINK_NOFOLLOW));
	EQ(0400, status_of("file").st_mode & 0777);
	OK(fchownat(AT_FDCWD, "file", 5, -1, 0));
	EQ(5, status_of("file").st_uid);
	OK(utimensat(AT_FDCWD, "file", times, 0));
	EQ(7, status_of("file").st_atime);
	TRUE(status_of("file").st_mtime > 9);
	OK(truncate("file", 1L << 33));
	EQ(1L << 33, status_of("file").st_size);
	umask(027);
	EQ(027, umask(077));
	OK(mkdirat(AT_FDCWD, "directory", 0777));
	EQ(S_IFDIR | 0700, status_of("directory").st_mode);
}

CASE(names)
{
	int one = file_with("one", "1");
	char text[8] = "-------";

	file_with("two", "22");
	OK(symlinkat("target", AT_FDCWD, "link"));
	EQ(3, readlinkat(AT_FDCWD, "link", text, 3));
	SAME("tar----", text);
	OK(linkat(one, "", AT_FDCWD, "hard", AT_EMPTY_PATH));
	OK(renameat(AT_FDCWD, "hard", AT_FDCWD, "moved"));
	OK(renameat2(AT_FDCWD, "moved", AT_FDCWD, "two", RENAME_EXCHANGE));
	EQ(2, status_of("moved").st_size);
	OK(mknodat(AT_FDCWD, "fifo", S_IFIFO | 0600, 0));
	TRUE(S_ISFIFO(status_of("fifo").st_mode));
	OK(unlinkat(AT_FDCWD, "fifo", 0));
	FAILS(ENOENT, access("fifo", F_OK));
}

CASE(directories)
{
	int here = OK(open(".", O_RDONLY)), count = 0;
	char path[PATH_MAX];
	DIR *directory;

	file_with("file", "");
	directory = opendir(".");
	TRUE(directory);
	while (readdir(directory))
		count++;
	EQ(3, count);
	OK(closedir(directory));

	OK(chdir("/proc"));
	EQ(6, syscall(SYS_getcwd, path, sizeof(path)));
	SAME("/proc\0", path);
	FAILS(ERANGE, syscall(SYS_getcwd, path, 2));
	OK(fchdir(here));
	OK(chroot("."));
	OK(access("/file", F_OK));
}

CASE(extended_attributes)
{
	int fd = file_with("file", "");
	char text[64] = "", name[XATTR_NAME_MAX + 2] = "";

	OK(setxattr("file", "user.a", "one", 3, XATTR_CREATE));
	OK(lsetxattr("file", "user.b", "four", 4, 0));
	OK(fsetxattr(fd, "user.c", "", 0, 0));
	EQ(3, getxattr("file", "user.a", text, 0));
	EQ(0, text[0]);
	FAILS(ERANGE, getxattr("file", "user.a", text, 2));
	EQ(4, lgetxattr("file", "user.b", text, sizeof(text)));
	EQ(3, fgetxattr(fd, "user.a", text, sizeof(text)));
	SAME("oner", text);
	EQ(21, listxattr("file", NULL, 0));
	OK(removexattr("file", "user.a"));
	EQ(14, llistxattr("file", text, sizeof(text)));
	OK(lremovexattr("file", "user.b"));
	EQ(7, flistxattr(fd, text, sizeof(text)));
	SAME("user.c\0", text);
	OK(fremovexattr(fd, "user.c"));
	FAILS(ENODATA, fgetxattr(fd, "user.c", NULL, 0));
	memset(name, 'n', XATTR_NAME_MAX + 1);
	FAILS(ERANGE, fgetxattr(fd, name, NULL, 0));
}

CASE(handles)
{
	union {
		struct file_handle handle;
		char space[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	} name = {};
	int fd = file_with("file", "found"), mount_id = 0;
	uint64_t unique_id = 0;

	FAILS(EOVERFLOW, name_to_handle_at(AT_FDCWD, "file", &name.handle, &mount_id, 0));
	TRUE(name.handle.handle_bytes && mount_id);
	OK(name_to_handle_at(AT_FDCWD, "file", &name.handle, (int *)&unique_id,
			     HANDLE_MNT_ID_UNIQUE));
	TRUE(unique_id > INT_MAX);
	TRUE(holds(OK(open_by_handle_at(fd, &name.handle, O_RDONLY)), "found"));
}

/* A caller need only have room for what Linux writes. */
CASE(handles_write_no_more)
{
	union {
		struct file_handle handle;
		unsigned char bytes[sizeof(struct file_handle) + MAX_HANDLE_SZ + 1];
	} name;
	int ids[2] = { -1, -1 };
	size_t end;

	file_with("file", "");
	memset(&name, 0xff, sizeof(name));
	name.handle.handle_bytes = MAX_HANDLE_SZ + 1;
	FAILS(EINVAL, name_to_handle_at(AT_FDCWD, "file", &name.handle, ids, 0));
	name.handle.handle_bytes = 1;
	FAILS(EINVAL, name_to_handle_at(AT_FDCWD, "file", &name.handle, ids, ~0));
	FAILS(ENOENT, name_to_handle_at(AT_FDCWD, "missing", &name.handle, ids, 0));
	TRUE(ids[0] == -1 && name.handle.handle_bytes == 1 && name.handle.handle_type == -1);
	FAILS(EOVERFLOW, name_to_handle_at(AT_FDCWD, "file", &name.handle, ids, 0));
	EQ(0xff, name.bytes[sizeof(name.handle)]);

	name.handle.handle_bytes = MAX_HANDLE_SZ;
	OK(name_to_handle_at(AT_FDCWD, "file", &name.handle, ids, 0));
	TRUE(ids[0] != -1 && ids[1] == -1);
	for (end = sizeof(name.handle) + name.handle.handle_bytes; end < sizeof(name.bytes); end++)
		EQ(0xff, name.bytes[end]);
}

CASE(memfd)
{
	char name[251] = "";

	memset(name, 'n', 249);
	EQ(4, write(OK(memfd_create(name, 0)), "text", 4));
	name[249] = 'n';
	FAILS(EINVAL, memfd_create(name, 0));
}

CASE(inotify)
{
	int fd = OK(inotify_init1(IN_NONBLOCK)), watch = OK(inotify_add_watch(fd, ".", IN_CREATE));
	union {
		struct inotify_event event;
		char space[256];
	} got;

	file_with("new", "");
	OK(read(fd, &got, sizeof(got)));
	EQ(watch, got.event.wd);
	EQ(0, strcmp(got.event.name, "new"));
	OK(inotify_rm_watch(fd, watch));
	OK(read(fd, &got, sizeof(got)));
	EQ(IN_IGNORED, got.event.mask);
}

CASE(fanotify)
{
	int fd = OK(fanotify_init(FAN_CLASS_NOTIF, O_RDONLY)), file = file_with("file", "");
	struct fanotify_event_metadata event;

	OK(fanotify_mark(fd, FAN_MARK_ADD, FAN_MODIFY, AT_FDCWD, "file"));
	EQ(3, write(file, "new", 3));
	EQ(sizeof(event), read(fd, &event, sizeof(event)));
	EQ(getpid(), event.pid);
	TRUE(holds(event.fd, "new"));
}

static int open_how(int directory, const char *path, uint64_t flags, int mode, int resolve)
{
	struct open_how how = { flags, mode, resolve };

	return syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

CASE(restricted_opens)
{
	struct open_how how[2] = {};
	int jail;

	umask(022);
	OK(mkdir("jail", 0700));
	OK(symlink("/inner", "jail/link"));
	file_with("outer", "outside");
	jail = OK(open_how(AT_FDCWD, "jail", O_DIRECTORY | O_PATH, 0, 0));
	EQ(2, write(OK(open_how(jail, "/inner", O_CREAT | O_WRONLY, 0640, RESOLVE_IN_ROOT)), "in", 2));
	EQ(S_IFREG | 0640, status_of("jail/inner").st_mode);
	TRUE(holds(OK(open_how(jail, "../link", O_RDONLY, 0, RESOLVE_IN_ROOT)), "in"));
	TRUE(holds(OK(open_how(jail, "../outer", O_RDONLY, 0, 0)), "outside"));
	EQ(FD_CLOEXEC, fcntl(OK(open_how(jail, "inner", O_CLOEXEC, 0, 0)), F_GETFD));

	FAILS(EXDEV, open_how(jail, "../outer", O_RDONLY, 0, RESOLVE_BENEATH));
	FAILS(ELOOP, open_how(jail, "link", O_RDONLY, 0, RESOLVE_NO_SYMLINKS));
	FAILS(ELOOP, open_how(jail, "link", O_NOFOLLOW, 0, 0));
	FAILS(ELOOP, open_how(AT_FDCWD, "/proc/self/maps", O_RDONLY, 0, RESOLVE_NO_SYMLINKS));
	FAILS(ENOTDIR, open_how(jail, "inner", O_DIRECTORY, 0, 0));
	FAILS(EINVAL, open_how(jail, "inner", O_RDONLY, 0600, 0));
	FAILS(EINVAL, open_how(jail, "inner", 1ULL << 40, 0, 0));
	FAILS(EINVAL, open_how(jail, "inner", O_RDONLY, 0, 1 << 20));
	FAILS(EFAULT, open_how(jail, BAD_POINTER, O_RDONLY, 0, 0));
	FAILS(EINVAL, syscall(SYS_openat2, jail, "inner", how, sizeof(how[0]) - 1));
	OK(syscall(SYS_openat2, jail, "inner", how, sizeof(how)));
	how[1].mode = 1;
	FAILS(E2BIG, syscall(SYS_openat2, jail, "inner", how, sizeof(how)));
}

TEST_HARNESS_MAIN
