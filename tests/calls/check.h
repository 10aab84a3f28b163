/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks and fixtures for the programs in this directory. Both variants make
 * every check, so a wrong result in the follower alone shows as a divergence.
 */
#ifndef CHECK_H
#define CHECK_H

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Newer than Debian 12's headers; the same on both ISAs. */
enum {
	NR_CACHESTAT = 451,
	NR_FCHMODAT2 = 452,
	NR_FUTEX_WAKE = 454,
	NR_FUTEX_WAIT = 455,
	NR_STATMOUNT = 457,
	NR_LISTMOUNT = 458,
	NR_MSEAL = 462,
};

#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))
#define PAGE		4096L
#define MS		1000000L
#define BAD_POINTER	((void *)unmapped())

/* The tests of switching move the thread here. */
#ifndef BETWEEN_CALLS
#define BETWEEN_CALLS()
#endif

/* Unlike the harness's assertions, these work in helpers, threads and children. */
#define OK(call)	at_least_zero((long)(call), #call, __FILE__, __LINE__)
/* GCC evaluates arguments in another order on each ISA, so these are put in sequence. */
#define EQ(want, got)							\
	({								\
		long wanted = (long)(want);				\
		equal(wanted, (long)(got), #got, __FILE__, __LINE__);	\
	})
#define TRUE(claim)	EQ(1, !!(claim))
#define FAILS(error, call) \
	equal(error, (long)(call) == -1 ? errno : 0, "errno of " #call, __FILE__, __LINE__)
#define SAME(want, got)	EQ(0, memcmp(want, got, sizeof(want) - 1))

/* A test that runs in a directory of its own. */
#define CASE(name)			\
	static void case_##name(void);	\
	TEST(name)			\
	{				\
		OK(mkdir(#name, 0777));	\
		OK(chdir(#name));	\
		case_##name();		\
	}				\
	static void case_##name(void)

static inline void equal(long want, long got, const char *text, const char *file, int line)
{
	BETWEEN_CALLS();
	if (want == got)
		return;
	printf("# %s:%d: %s is %ld, not %ld (errno %d)\n", file, line, text, got, want, errno);
	fflush(stdout);
	_exit(1);
}

static inline long at_least_zero(long result, const char *text, const char *file, int line)
{
	if (result < 0)
		equal(0, result, text, file, line);
	BETWEEN_CALLS();
	return result;
}

/* The compiler must not know that the pointer is bad. */
static inline uintptr_t unmapped(void)
{
	static volatile uintptr_t address = 16;

	return address;
}

static inline int file_with(const char *path, const char *text)
{
	int fd = OK(open(path, O_RDWR | O_CREAT | O_TRUNC, 0644));

	EQ(strlen(text), pwrite(fd, text, strlen(text), 0));
	return fd;
}

static inline bool holds(int fd, const char *text)
{
	char buffer[256] = "";

	OK(pread(fd, buffer, sizeof(buffer) - 1, 0));
	return !strcmp(buffer, text);
}

static inline struct stat status_of(const char *path)
{
	struct stat status;

	OK(lstat(path, &status));
	return status;
}

static inline char *pages(size_t count)
{
	char *memory = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	TRUE(memory != MAP_FAILED);
	return memory;
}

static inline int exit_code(pid_t child)
{
	int status;

	EQ(child, waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline void in_child(void (*function)(void))
{
	pid_t child = OK(fork());

	if (!child) {
		function();
		_exit(0);
	}
	EQ(0, exit_code(child));
}

static inline sigset_t only(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

static inline sigset_t block(int number)
{
	sigset_t set = only(number);

	OK(sigprocmask(SIG_BLOCK, &set, NULL));
	return set;
}

static inline volatile sig_atomic_t *caught(void)
{
	static volatile sig_atomic_t count;

	return &count;
}

static inline void count_signal(int number)
{
	++*caught();
}

static inline void catch_signal(int number)
{
	OK(sigaction(number, &(struct sigaction){ .sa_handler = count_signal }, NULL));
}

/* A network with nothing but a loopback interface, so that no packet leaves the test. */
static inline void private_network(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd;

	OK(unshare(CLONE_NEWNET));
	fd = OK(socket(AF_INET, SOCK_DGRAM, 0));
	OK(ioctl(fd, SIOCSIFFLAGS, &request));
	OK(close(fd));
}

static inline struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
}

static inline int bound(int type, int port)
{
	struct sockaddr_in address = loopback(port);
	int fd = OK(socket(AF_INET, type, 0));

	OK(bind(fd, &address, sizeof(address)));
	return fd;
}

static inline void tcp_pair(int fds[2])
{
	struct sockaddr_in address = loopback(80);
	int listener;

	private_network();
	listener = bound(SOCK_STREAM, 80);
	OK(listen(listener, 1));
	fds[0] = OK(socket(AF_INET, SOCK_STREAM, 0));
	OK(connect(fds[0], &address, sizeof(address)));
	fds[1] = OK(accept(listener, NULL, NULL));
}

#endif /* CHECK_H */
