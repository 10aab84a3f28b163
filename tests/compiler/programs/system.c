// SPDX-License-Identifier: GPL-2.0
/* Processes, and the system calls whose flags or structures differ between the ISAs. */
#include "check.h"
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

static int exit_status(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
	return WEXITSTATUS(status);
}

NOINLINE int fork_at_depth(int depth)
{
	volatile int local = depth;
	int result = depth ? fork_at_depth(depth - 1) : fork();

	CHECK(local == depth);
	return result;
}

static int cloned(void *arg)
{
	point();
	return *(int *)arg;
}

static void processes(void)
{
	static char stack[1 << 16];
	char *arguments[] = { "sh", "-c", "exit 3", NULL }, line[16];
	int value = 5;
	pid_t child = fork_at_depth(5);
	FILE *pipe;

	if (!child)
		_exit(2);
	CHECK(exit_status(child) == 2);
	CHECK(!posix_spawnp(&child, "sh", NULL, NULL, arguments, environ));
	CHECK(exit_status(child) == 3);
	child = vfork();
	if (!child) {
		execvp("sh", arguments);
		_exit(127);
	}
	CHECK(exit_status(child) == 3);
	CHECK(exit_status(clone(cloned, stack + sizeof(stack), SIGCHLD, &value)) == 5);
	pipe = popen("echo piped", "r");
	CHECK(fgets(line, sizeof(line), pipe) && !strcmp(line, "piped\n") && !pclose(pipe));
}

static void files(void)
{
	char folder[] = "/tmp/system-XXXXXX";
	struct timespec times[2] = { { 11, 0 }, { 22, 0 } };
	struct stat status;
	int file, flags, ends[2];

	CHECK(mkdtemp(folder) && !chdir(folder));
	umask(0);
	file = open("file", O_CREAT | O_WRONLY | O_APPEND, 0640);
	CHECK(write(file, "12345", 5) == 5 && !futimens(file, times));
	CHECK(!link("file", "link") && !symlink("file", "symlink"));

	CHECK(!fstat(file, &status) && status.st_size == 5 && status.st_nlink == 2);
	CHECK(status.st_mode == (S_IFREG | 0640) && status.st_uid == geteuid());
	CHECK(status.st_atime == 11 && status.st_mtime == 22 && status.st_blksize >= 512);
	CHECK(!lstat("symlink", &status) && S_ISLNK(status.st_mode));
	CHECK(!syscall(SYS_fstat, file, &status) && status.st_size == 5);
	CHECK(!stat("/dev/null", &status) && status.st_rdev == 0x103);

	CHECK(open("file", O_RDONLY | O_DIRECTORY) < 0 && errno == ENOTDIR);
	CHECK(open("symlink", O_RDONLY | O_NOFOLLOW) < 0 && errno == ELOOP);
	flags = fcntl(open(".", O_RDONLY | O_DIRECTORY), F_GETFL);
	CHECK((flags & (O_DIRECTORY | O_NOFOLLOW | O_DIRECT)) == O_DIRECTORY);
	CHECK(!pipe2(ends, O_DIRECT) && (fcntl(ends[1], F_GETFL) & O_DIRECT));
	CHECK(!fcntl(ends[1], F_SETFL, O_NONBLOCK) && !(fcntl(ends[1], F_GETFL) & O_DIRECT));
	CHECK(!unlink("file") && !unlink("link") && !unlink("symlink") && !rmdir(folder));
}

static void events(void)
{
	struct epoll_event ready[5];
	int epoll = epoll_create1(0), ends[2];
	uint64_t seen = 0;

	for (int i = 0; i < 5; i++) {
		struct epoll_event event = { EPOLLOUT, { .u64 = 0x0101010101010101ULL << i } };

		CHECK(!pipe(ends) && !epoll_ctl(epoll, EPOLL_CTL_ADD, ends[1], &event));
	}
	CHECK(epoll_wait(epoll, ready, 5, 1000) == 5);
	for (int i = 0; i < 5; i++) {
		CHECK(ready[i].events == EPOLLOUT);
		seen ^= ready[i].data.u64;
	}
	CHECK(seen == 0x1f1f1f1f1f1f1f1fULL);
	CHECK(!epoll_ctl(epoll, EPOLL_CTL_DEL, ends[1], NULL));
}

static void semaphores(void)
{
	int set = semget(IPC_PRIVATE, 3, 0600), result;
	struct semid_ds status;

	CHECK(set >= 0);
	result = semctl(set, 0, IPC_STAT, &status);
	CHECK(!semctl(set, 0, IPC_RMID) && !result);
	CHECK(status.sem_nsems == 3 && !status.sem_otime && labs(status.sem_ctime - time(NULL)) < 100);
}

static void clocks(void)
{
	struct timespec direct, library;

	CHECK(!syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &direct));
	usleep(1000);
	CHECK(!clock_gettime(CLOCK_MONOTONIC, &library));
	CHECK(library.tv_sec > direct.tv_sec || library.tv_nsec > direct.tv_nsec);
	CHECK(clock_gettime(12345, &library) && errno == EINVAL);
	CHECK(syscall(SYS_getpid) == getpid());
	CHECK(syscall(423) == -1 && errno == ENOSYS);
}

int main(void)
{
	processes();
	files();
	events();
	semaphores();
	clocks();
	puts("done");
	return 0;
}
