/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Scenarios that check for the values that Linux gives. The plain run shows that
 * the checks are right. In a protected run both variants make every check.
 */
#ifndef POPCORN_AS_ON_LINUX_H
#define POPCORN_AS_ON_LINUX_H

#include <pthread.h>
#include <sys/mount.h>

#include "../calls/check.h"
#include "scenario.h"

/* Longer than a test may take, so that nothing passes by waiting for it. */
#define PATIENCE_MS (2 * TEST_TIMEOUT_DEFAULT * 1000)

#define KIB 1024L
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* A case whose name ends in "_in_full" is left out of "make test". */
#define SLOW_AS_ON_LINUX(name)						\
	TEST(name##_in_full)						\
	{								\
		expect_pass(_metadata, #name, NULL);			\
		expect_pass(_metadata, #name, "no-leak");		\
		expect_pass(_metadata, #name, "strict");		\
	}								\
	SCENARIO(name)

#define AS_ON_LINUX(name)						\
	TEST(name##_as_plain)						\
	{								\
		expect_pass(_metadata, #name, NULL);			\
		expect_pass(_metadata, #name, "no-leak");		\
	}								\
	TEST(name##_in_full)						\
	{								\
		expect_pass(_metadata, #name, "strict");		\
		expect_pass(_metadata, #name, "no-exec");		\
	}								\
	SCENARIO(name)

/* The policies for a test that takes part in its scenario. NULL is the plain run. */
static const char *const ways[] = { NULL, "no-leak", "strict" };

static inline void start_patiently(struct run *run, const char *scenario, const char *policy)
{
	run_start(run, (struct launch){ scenario, policy, .timeout_ms = PATIENCE_MS });
}

static inline void expect_quiet_end(struct __test_metadata *_metadata, struct run *run,
				    const char *policy)
{
	int code = run_finish(run);

	EXPECT_TRUE(!code && !run->events[0])
		TH_LOG("%s: exit %d\noutput: %s\nevents: %s", policy ?: "plain", code,
		       run->output, run->events);
}

static inline void expect_pass(struct __test_metadata *_metadata, const char *scenario,
			       const char *policy)
{
	struct run run;

	start_patiently(&run, scenario, policy);
	expect_quiet_end(_metadata, &run, policy);
}

/* The rest is for scenarios. */

/* Moves into a new file system that no other process sees. */
static inline void enter_disk(const char *type, const char *options)
{
	OK(unshare(CLONE_NEWNS));
	OK(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL));
	OK(mount("none", "/mnt", type, 0, options));
	OK(chdir("/mnt"));
}

static inline int nameless_file(int flags)
{
	return OK(open("/tmp", O_TMPFILE | O_RDWR | flags, 0600));
}

static inline void *shared_page(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	TRUE(page != MAP_FAILED);
	return page;
}

/* Lets the leader get well ahead, so that what it does too early or too late shows. */
static inline void let_the_follower_lag(void)
{
	for (volatile int left = leads() ? 0 : 1000 * 1000; left; left--)
		continue;
}

static inline void post(int fd)
{
	EQ(1, write(fd, "!", 1));
}

static inline void await(int fd)
{
	char byte;

	EQ(1, read(fd, &byte, 1));
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	EQ(0, pthread_create(&thread, NULL, function, argument));
	return thread;
}

static inline void join(pthread_t thread)
{
	EQ(0, pthread_join(thread, NULL));
}

/* How a child that runs @function ends, as a shell shows it. */
static inline int fate_of(void (*function)(void))
{
	pid_t child = OK(fork());

	if (!child) {
		function();
		_exit(0);
	}
	return exit_code(child);
}

/* Its period divides no page or buffer, so bytes that are out of place show. */
static inline void fill_pattern(char *bytes, size_t len)
{
	size_t done;

	for (done = 0; done < len && done < 251; done++)
		bytes[done] = done;
	for (; done < len; done *= 2)
		memcpy(bytes + done, bytes, done < len - done ? done : len - done);
}

static inline void send_with_descriptor(int channel, const void *bytes, size_t len, int fd)
{
	char space[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8))) = {};
	struct iovec part = { (void *)bytes, len };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1,
				  .msg_control = space, .msg_controllen = sizeof(space) };
	struct cmsghdr *header = (struct cmsghdr *)space;

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	EQ(len, sendmsg(channel, &message, 0));
}

/* Exactly @len bytes and one descriptor must come. */
static inline int receive_with_descriptor(int channel, void *bytes, size_t len)
{
	char space[CMSG_SPACE(4 * sizeof(int))] __attribute__((aligned(8))) = {};
	struct iovec part = { bytes, len };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1,
				  .msg_control = space, .msg_controllen = sizeof(space) };
	struct cmsghdr *header = (struct cmsghdr *)space;
	int fd;

	EQ(len, recvmsg(channel, &message, 0));
	EQ(CMSG_LEN(sizeof(int)), header->cmsg_len);
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

#endif /* POPCORN_AS_ON_LINUX_H */
