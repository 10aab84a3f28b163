// SPDX-License-Identifier: GPL-2.0
/* The node's names, log and mounts; changes stay in namespaces of the test's own. */
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "check.h"
#include "kselftest_harness.h"

#define CMD_CREATE_EXCL		8
#define STATX_UNIQUE_MOUNT_ID	0x4000
#define STATMOUNT_SUPERBLOCK	1

enum { LOG_READ_ALL = 3, LOG_SIZE_UNREAD = 9, LOG_SIZE_BUFFER = 10 };

CASE(names)
{
	struct utsname names;

	OK(unshare(CLONE_NEWUTS));
	OK(sethostname("hostess", 4));
	OK(setdomainname("domain", 6));
	OK(uname(&names));
	SAME("Linux\0", names.sysname);
	SAME("host\0", names.nodename);
	SAME("domain\0", names.domainname);
}

CASE(facts)
{
	uint64_t one[2] = {}, two[2] = {};
	struct sysinfo info;
	char *log = pages(1);

	OK(sysinfo(&info));
	TRUE(info.totalram > info.freeram && info.procs);
	EQ(16, getrandom(one, 16, 0));
	EQ(16, getrandom(two, 16, GRND_NONBLOCK));
	TRUE(memcmp(one, two, 16) != 0);
	/* This diverges unless the variants drew the same bytes. */
	EQ(16, write(file_with("file", ""), one, 16));
	TRUE(klogctl(LOG_SIZE_BUFFER, NULL, 0) >= PAGE);
	TRUE(klogctl(LOG_SIZE_UNREAD, NULL, 0) > 0);
	TRUE(klogctl(LOG_READ_ALL, log, PAGE) > 0 && log[0] == '<');
}

static void private_mounts(void)
{
	OK(unshare(CLONE_NEWNS));
	OK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	OK(mkdir("one", 0755));
	OK(mkdir("two", 0755));
}

static long blocks_in(const char *path)
{
	struct statfs system;

	OK(statfs(path, &system));
	return system.f_blocks;
}

CASE(mounting)
{
	struct { uint32_t size, spare; uint64_t id, mask; } request = { .size = sizeof(request) };
	uint64_t children[2] = {}, facts[128];
	struct statx status;

	private_mounts();
	OK(mount("none", "one", "tmpfs", 0, "size=64k"));
	EQ(16, blocks_in("one"));
	OK(mkdir("one/inner", 0755));
	OK(mount("two", "one/inner", NULL, MS_BIND, NULL));

	OK(statx(AT_FDCWD, "one", 0, STATX_UNIQUE_MOUNT_ID, &status));
	request.id = status.stx_mnt_id;
	EQ(1, syscall(NR_LISTMOUNT, &request, children, 2L, 0));
	TRUE(children[0] > request.id && !children[1]);
	request.mask = STATMOUNT_SUPERBLOCK;
	memset(facts, 0xff, sizeof(facts));
	OK(syscall(NR_STATMOUNT, &request, facts, sizeof(facts), 0));
	TRUE(!facts[(uint32_t)facts[0] / 8 - 1] && facts[(uint32_t)facts[0] / 8] == UINT64_MAX);
	TRUE(facts[1] == STATMOUNT_SUPERBLOCK && facts[2] >> 32 == status.stx_dev_minor);

	OK(umount2("one", MNT_DETACH));
	FAILS(ENOENT, access("one/inner", F_OK));
}

CASE(mounting_by_descriptor)
{
	struct mount_attr attributes = { .attr_set = MOUNT_ATTR_RDONLY };
	int fd;

	private_mounts();
	OK(fsconfig(OK(fsopen("tmpfs", 0)), CMD_CREATE_EXCL, NULL, NULL, 0));
	fd = OK(fsopen("tmpfs", 0));
	OK(fsconfig(fd, FSCONFIG_SET_STRING, "size", "64k", 0));
	OK(fsconfig(fd, FSCONFIG_SET_FLAG, "inode64", NULL, 0));
	OK(fsconfig(fd, FSCONFIG_CMD_CREATE, NULL, NULL, 0));
	OK(move_mount(OK(fsmount(fd, 0, 0)), "", AT_FDCWD, "one", MOVE_MOUNT_F_EMPTY_PATH));
	EQ(16, blocks_in("one"));

	fd = OK(fspick(AT_FDCWD, "one", 0));
	OK(fsconfig(fd, FSCONFIG_SET_STRING, "size", "128k", 0));
	OK(fsconfig(fd, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0));
	fd = OK(open_tree(AT_FDCWD, "one", OPEN_TREE_CLONE));
	OK(mount_setattr(fd, "", AT_EMPTY_PATH, &attributes, sizeof(attributes)));
	OK(move_mount(fd, "", AT_FDCWD, "two", MOVE_MOUNT_F_EMPTY_PATH));
	EQ(32, blocks_in("two"));
	FAILS(EROFS, mkdir("two/new", 0755));
}

TEST_HARNESS_MAIN
