// SPDX-License-Identifier: GPL-2.0
/* Files under MVX: long transfers, mappings, and names that differ harmlessly. */

#include <limits.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "scenario.h"

#define LARGE (1000 * 1000 + 1)

static unsigned char pattern[LARGE], copy[LARGE];

static int patterned_file(void)
{
	int fd = open("/tmp", O_TMPFILE | O_RDWR, 0600);

	for (size_t i = 0; i < LARGE; i++)
		pattern[i] = i % 251;
	MUST(write(fd, pattern, LARGE) == LARGE);
	return fd;
}

SCENARIO(moves_more_than_one_part)
{
	struct iovec halves[] = { { copy, 300001 }, { copy + 300001, LARGE - 300001 } };
	int fd = patterned_file(), pair[2];

	MUST(preadv(fd, halves, 2, 0) == LARGE && !memcmp(copy, pattern, LARGE));
	MUST(pwritev(fd, halves, 2, 5) == LARGE);
	memset(copy, 0, LARGE);
	MUST(pread(fd, copy, LARGE, 5) == LARGE && !memcmp(copy, pattern, LARGE));
	MUST(pread(fd, copy, LARGE, 400005) == LARGE - 400000);

	MUST(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	MUST(send(pair[0], pattern, LARGE, 0) < 0 && errno == EMSGSIZE);
	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	if (!fork())
		_exit(send(pair[0], pattern, LARGE, 0) != LARGE);
	memset(copy, 0, LARGE);
	MUST(recv(pair[1], copy, LARGE, MSG_WAITALL) == LARGE && !memcmp(copy, pattern, LARGE));
}
SAME_AS_PLAIN(moves_more_than_one_part)

SCENARIO(maps_a_file)
{
	int fd = patterned_file();
	unsigned char *private = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	unsigned char *shared = mmap(NULL, 100, PROT_READ, MAP_SHARED, fd, 8192);
	char *zero = mmap(NULL, 100, PROT_READ, MAP_PRIVATE, open("/dev/zero", O_RDONLY), 0);

	MUST(private != MAP_FAILED && !memcmp(private, pattern, LARGE) && !private[LARGE]);
	MUST(shared != MAP_FAILED && !memcmp(shared, pattern + 8192, 4096));
	MUST(zero != MAP_FAILED && !zero[0]);
	private[0] = 99;
	MUST(pread(fd, copy, 1, 0) == 1 && !copy[0]);
	MUST(!madvise(private, LARGE, MADV_DONTNEED) && !memcmp(private, pattern, LARGE));
	MUST(mmap(NULL, 100, PROT_READ, MAP_PRIVATE, 999, 0) == MAP_FAILED && errno == EBADF);
	MUST(mmap(NULL, 100, PROT_READ, MAP_PRIVATE, fd, 1) == MAP_FAILED && errno == EINVAL);
	MUST(!munmap(shared, 100));
}
SAME_AS_PLAIN(maps_a_file)

SCENARIO(makes_temporary_names)
{
	/* Enough for each variant to have a seed rejected, many times over. */
	for (int i = 0; i < 100; i++) {
		char file[] = "/tmp/file-XXXXXX.txt", directory[] = "/tmp/dir-XXXXXX";

		MUST(!close(mkstemps(file, 4)) && !unlink(file));
		MUST(mkdtemp(directory) && !rmdir(directory));
	}
}
SAME_AS_PLAIN(makes_temporary_names)

SCENARIO(creates_another_name)
{
	char path[64];

	snprintf(path, sizeof(path), "%s", setting(leads() ? "LEADER_NAME" : "FOLLOWER_NAME"));
	MUST(open(path, O_WRONLY | O_CREAT | atoi(setting("FLAGS")), 0600) >= 0 && !unlink(path));
	puts("effect");
}

static void expect_names_differ(struct __test_metadata *_metadata, const char *leader,
				const char *follower, int flags)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", flags);
	setenv("FLAGS", text, 1);
	setenv("LEADER_NAME", leader, 1);
	setenv("FOLLOWER_NAME", follower, 1);
	expect_divergence(_metadata, "creates_another_name", "\"openat\"");
	EXPECT_EQ(-1, access(leader, F_OK));
}

TEST(only_a_temporary_name_may_differ)
{
	expect_names_differ(_metadata, "/tmp/aaaaaa", "/tmp/bbbbbb", 0);
	expect_names_differ(_metadata, "/tmp/yyyyyyy", "/tmp/zzzzzzz", O_EXCL);
	expect_names_differ(_metadata, "/tmp/name", "/run/name", O_EXCL);
	expect_names_differ(_metadata, "/tmp/.aaaaa", "/tmp/bbbbbb", O_EXCL);
}

SCENARIO(seeks_in_a_shared_log)
{
	lseek(atoi(setting("LOG_FD")), leads(), SEEK_SET);
	puts("effect");
}

TEST(moving_a_shared_position_is_an_output)
{
	int log = patterned_file();
	struct run run;
	char text[16];

	snprintf(text, sizeof(text), "%d", log);
	setenv("LOG_FD", text, 1);
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, "seeks_in_a_shared_log", "no-leak"));
	EXPECT_EQ(LARGE, lseek(log, 0, SEEK_CUR));
	EXPECT_EXIT(0, &run, run_scenario(&run, "seeks_in_a_shared_log", NULL));
	EXPECT_EQ(1, lseek(log, 0, SEEK_CUR));
}

/* The module opens a file by the walk with which it has examined it, if that is the same. */
SCENARIO(opens_by_odd_paths)
{
	static char path[PATH_MAX + 8];

	memset(path, '/', PATH_MAX);
	sprintf(path + PATH_MAX - strlen("etc/passwd"), "etc/passwd.png");
	MUST(open(path, O_RDONLY) < 0 && errno == ENAMETOOLONG);
	MUST(open("/etc/passwd/", O_RDONLY) < 0 && errno == ENOTDIR);
	MUST(open("/etc/passwd", O_RDONLY | O_DIRECTORY) < 0 && errno == ENOTDIR);
	MUST(fcntl(open("/etc/passwd", O_RDONLY | O_CLOEXEC), F_GETFD) == FD_CLOEXEC);
}
SAME_AS_PLAIN(opens_by_odd_paths)

SCENARIO(names_its_own_isa)
{
	struct stat status;

	MUST(!stat("/usr/lib/" TRIPLET "/libc.so.6", &status));
}
SAME_AS_PLAIN(names_its_own_isa)

SCENARIO(opens_a_fifo)
{
	int fd = open(leads() ? "/tmp/fifo" : "/etc/passwd", O_RDONLY | O_NONBLOCK);

	MUST(fd >= 0);
	puts("effect");
}

/* Opening it for reading would wake the writer. */
TEST(opening_a_fifo_is_an_output)
{
	struct run run;
	pid_t writer;

	unlink("/tmp/fifo");
	ASSERT_EQ(0, mkfifo("/tmp/fifo", 0600));
	writer = fork();
	if (!writer)
		_exit(open("/tmp/fifo", O_WRONLY) < 0);
	while (!strstr(read_file(proc_path(writer, "stat")), ") S "))
		usleep(1000);

	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, "opens_a_fifo", "no-leak"));
	EXPECT_EQ(0, waitpid(writer, NULL, WNOHANG));
	EXPECT_EXIT(0, &run, run_scenario(&run, "opens_a_fifo", NULL));
	EXPECT_EQ(writer, waitpid(writer, NULL, 0));
}

/* What follows the set differs between the variants, and the kernel never looks there. */
SCENARIO(selects_with_a_large_count)
{
	static fd_set sets[32];

	memset(sets + 1, leads(), sizeof(sets) - sizeof(*sets));
	FD_SET(STDOUT_FILENO, sets);
	MUST(select(sizeof(sets) * 8, NULL, sets, NULL, NULL) == 1);
	MUST(FD_ISSET(STDOUT_FILENO, sets));
}
SAME_AS_PLAIN(selects_with_a_large_count)

TEST_HARNESS_MAIN
