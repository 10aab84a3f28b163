// SPDX-License-Identifier: GPL-2.0
/* Lifetimes, limits, scheduling and futexes. */
#include <limits.h>
#include <linux/futex.h>
#include <linux/kcmp.h>
#include <linux/popcorn.h>
#include <pthread.h>
#include <sys/personality.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/times.h>

#include "check.h"
#include "kselftest_harness.h"

#define FUTEX2_U32_PRIVATE	(2 | 128)
#define IOPRIO_BEST_EFFORT	(2 << 13)

CASE(waiting)
{
	struct rusage usage = {};
	int fds[2], status = -1;
	siginfo_t info;
	pid_t child;

	OK(pipe(fds));
	child = OK(fork());
	if (!child)
		_exit(read(fds[0], &status, 1) + 6);
	EQ(0, wait4(child, &status, WNOHANG, &usage));
	EQ(-1, status);
	info.si_pid = -1;
	OK(waitid(P_PID, child, &info, WEXITED | WNOHANG));
	EQ(0, info.si_pid);
	EQ(1, write(fds[1], "x", 1));
	OK(waitid(P_PIDFD, OK(pidfd_open(child, 0)), &info, WEXITED | WNOWAIT));
	TRUE(info.si_pid == child && info.si_code == CLD_EXITED && info.si_status == 7);
	EQ(child, wait4(-1, &status, 0, &usage));
	TRUE(WEXITSTATUS(status) == 7 && usage.ru_minflt);
	FAILS(ECHILD, wait(NULL));
}

CASE(executing)
{
	char *argv[] = { "sh", "-c", "exit $((CODE + $0))", "2", NULL };
	char *envp[] = { "CODE=40", NULL };
	pid_t child;

	FAILS(ENOENT, execve("/missing", argv, envp));
	child = OK(fork());
	if (!child)
		OK(execve("/bin/sh", argv, envp));
	EQ(42, exit_code(child));
	child = OK(fork());
	if (!child)
		OK(execveat(AT_FDCWD, "/bin/sh", argv, envp, 0));
	EQ(42, exit_code(child));
}

CASE(ids_and_groups)
{
	pid_t self = getpid(), child = OK(fork());

	if (!child) {
		TRUE(getppid() == self && gettid() == getpid());
		EQ(getpid(), syscall(SYS_set_tid_address, NULL));
		EQ(self, getpgid(0));
		EQ(getsid(self), getsid(0));
		OK(setpgid(0, 0));
		EQ(getpid(), getpgid(0));
		syscall(SYS_exit, 3);
	}
	EQ(3, exit_code(child));
}

CASE(sharing)
{
	int fd = file_with("file", ""), home = OK(open("/proc/self/ns/uts", O_RDONLY));
	static const int kinds[] = { KCMP_VM, KCMP_FILES, KCMP_FS, KCMP_SIGHAND };
	struct stat before, now;
	pid_t self = getpid();

	EQ(0, syscall(SYS_kcmp, self, self, KCMP_FILE, fd, dup(fd)));
	TRUE(syscall(SYS_kcmp, self, self, KCMP_FILE, fd, home) > 0);
	for (size_t i = 0; i < COUNT(kinds); i++)
		TRUE(syscall(SYS_kcmp, self, getppid(), kinds[i]) > 0);

	OK(fstat(home, &before));
	OK(unshare(CLONE_NEWUTS));
	OK(stat("/proc/self/ns/uts", &now));
	TRUE(now.st_ino != before.st_ino);
	OK(setns(home, CLONE_NEWUTS));
	OK(stat("/proc/self/ns/uts", &now));
	EQ(before.st_ino, now.st_ino);
}

CASE(limits_and_usage)
{
	struct rlimit limit = { 20, 30 }, old;
	struct rusage usage;
	struct tms spent = { .tms_cutime = -1 };

	OK(syscall(SYS_setrlimit, RLIMIT_NOFILE, &limit));
	FAILS(EBADF, dup2(0, 20));
	limit.rlim_cur = 25;
	OK(prlimit(getpid(), RLIMIT_NOFILE, &limit, &old));
	EQ(20, old.rlim_cur);
	OK(syscall(SYS_getrlimit, RLIMIT_NOFILE, &old));
	EQ(25, old.rlim_cur);
	OK(prlimit(0, RLIMIT_NOFILE, NULL, &old));
	EQ(30, old.rlim_max);
	OK(getrusage(RUSAGE_SELF, &usage));
	TRUE(usage.ru_maxrss);
	TRUE(times(&spent) != -1 && !spent.tms_cutime);
	EQ(PER_LINUX, personality(0xffffffff) & PER_MASK);
}

static bool can_map(long size)
{
	void *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory != MAP_FAILED && !munmap(memory, size);
}

CASE(a_memory_limit_binds_every_variant)
{
	TRUE(can_map(3L << 30));
	OK(syscall(SYS_setrlimit, RLIMIT_AS, &(struct rlimit){ 2L << 30, RLIM_INFINITY }));
	TRUE(!can_map(3L << 30) && can_map(1L << 30));
	OK(prlimit(0, RLIMIT_AS, &(struct rlimit){ 1L << 29, RLIM_INFINITY }, NULL));
	TRUE(!can_map(1L << 30));
}

CASE(scheduling)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice, priority;
		uint64_t deadline[3];
	} attributes = { .policy = SCHED_BATCH, .nice = 5 };
	struct sched_param parameter = { 1 };
	unsigned int cpu = -1, node = -1;
	struct timespec slice;
	uint32_t room[64];
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	OK(sched_setaffinity(0, sizeof(cpus), &cpus));
	CPU_SET(1, &cpus);
	OK(sched_getaffinity(0, sizeof(cpus), &cpus));
	EQ(1, CPU_COUNT(&cpus));
	OK(syscall(SYS_getcpu, &cpu, &node, NULL));
	TRUE(!cpu && !node);
	OK(sched_yield());

	EQ(1, sched_get_priority_min(SCHED_RR));
	EQ(99, sched_get_priority_max(SCHED_RR));
	OK(sched_setscheduler(0, SCHED_RR, &parameter));
	OK(sched_setparam(0, &(struct sched_param){ 2 }));
	OK(sched_getparam(0, &parameter));
	EQ(2, parameter.sched_priority);
	OK(sched_rr_get_interval(0, &slice));
	EQ(100 * MS, slice.tv_nsec);

	OK(syscall(SYS_sched_setattr, 0, &attributes, 0));
	EQ(SCHED_BATCH, sched_getscheduler(0));
	EQ(5, getpriority(PRIO_PROCESS, 0));
	OK(setpriority(PRIO_PROCESS, 0, 6));
	OK(syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0));
	TRUE(attributes.size == sizeof(attributes) && attributes.nice == 6);
	memset(room, 0xff, sizeof(room));
	OK(syscall(SYS_sched_getattr, 0, room, sizeof(room), 0));
	EQ(UINT32_MAX, room[room[0] / sizeof(*room)]);
	OK(syscall(SYS_ioprio_set, 1, 0, IOPRIO_BEST_EFFORT | 6));
	EQ(IOPRIO_BEST_EFFORT | 6, syscall(SYS_ioprio_get, 1, 0));
}

static uint32_t words[2];

static long futex(uint32_t *word, int op, int value, const void *time, uint32_t *other, int last)
{
	return syscall(SYS_futex, word, op | FUTEX_PRIVATE_FLAG, value, time, other, last);
}

CASE(futex_timeouts)
{
	struct timespec soon = { 0, MS };
	void *head;
	size_t size;

	FAILS(EAGAIN, futex(words, FUTEX_WAIT, 1, NULL, NULL, 0));
	FAILS(ETIMEDOUT, futex(words, FUTEX_WAIT, 0, &soon, NULL, 0));
	FAILS(ETIMEDOUT, futex(words, FUTEX_WAIT_BITSET, 0, &soon, NULL, 1));
	FAILS(ETIMEDOUT, syscall(NR_FUTEX_WAIT, words, 0L, 1L, FUTEX2_U32_PRIVATE, &soon,
				 CLOCK_MONOTONIC));
	OK(syscall(SYS_get_robust_list, 0, &head, &size));
	OK(syscall(SYS_set_robust_list, head, size));
	EQ(sizeof(struct robust_list_head), size);
}

static void *wait_three_times(void *unused)
{
	for (int i = 0; i < 3; i++)
		OK(futex(words, FUTEX_WAIT, 0, NULL, NULL, 0));
	return words;
}

static void move_waiter(int op)
{
	while (!OK(futex(words, op, 0, (void *)1, words + 1, 0)))
		usleep(1000);
}

/* Linux has none of these commands. Under MVX, a process that shares memory gets no log. */
CASE(futex_order)
{
	OK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	if (syscall(SYS_futex, NULL, POPCORN_FUTEX_KEEP_TURN))
		FAILS(ENOSYS, syscall(SYS_futex, NULL, POPCORN_FUTEX_LOG));
	else
		FAILS(EBUSY, syscall(SYS_futex, NULL, POPCORN_FUTEX_LOG));
	FAILS(ENOSYS, syscall(SYS_futex, NULL, POPCORN_FUTEX_ATOMIC));
}

CASE(futex_owners)
{
	uint32_t word = 0;

	FAILS(EPERM, futex(&word, FUTEX_UNLOCK_PI, 0, NULL, NULL, 0));
	OK(futex(&word, FUTEX_LOCK_PI, 0, NULL, NULL, 0));
	EQ(gettid(), word);
	FAILS(EDEADLK, futex(&word, FUTEX_LOCK_PI2, 0, NULL, NULL, 0));
	OK(futex(&word, FUTEX_UNLOCK_PI, 0, NULL, NULL, 0));
	EQ(0, word);
	OK(futex(&word, FUTEX_TRYLOCK_PI, 0, NULL, NULL, 0));
	EQ(gettid(), word);
}

CASE(futex_wakes)
{
	pthread_t thread;
	void *result;

	EQ(0, pthread_create(&thread, NULL, wait_three_times, NULL));
	move_waiter(FUTEX_REQUEUE);
	EQ(1, futex(words + 1, FUTEX_WAKE, INT_MAX, NULL, NULL, 0));
	move_waiter(FUTEX_CMP_REQUEUE);
	EQ(1, futex(words + 1, FUTEX_WAKE_BITSET, 1, NULL, NULL, 4));
	move_waiter(FUTEX_CMP_REQUEUE);
	EQ(1, syscall(NR_FUTEX_WAKE, words + 1, 1L, 1, FUTEX2_U32_PRIVATE));
	EQ(0, pthread_join(thread, &result));
	TRUE(result == words);
}

TEST_HARNESS_MAIN
