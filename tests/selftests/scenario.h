/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running a piece of a selftest as a program of its own, plain or protected.
 *
 * A scenario passes by returning. What it prints is compared between the
 * variants, so printing a value proves that both have it.
 */
#ifndef POPCORN_SCENARIO_H
#define POPCORN_SCENARIO_H

#include <errno.h>
#include <fcntl.h>
#include <linux/popcorn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest_harness.h"

/* This only turns a hang into a failure, and leaves room for a busy host. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 90

#define SCENARIO_VARIABLE "POPCORN_SCENARIO"
#define NOBODY 65534

#ifdef __aarch64__
#define THIS_ISA "aarch64"
#define TRIPLET "aarch64-linux-gnu"
#else
#define THIS_ISA "x86-64"
#define TRIPLET "x86_64-linux-gnu"
#endif

#define SCENARIO(name)							\
	static void name(void);						\
	__attribute__((constructor)) static void enter_##name(void)	\
	{								\
		const char *wanted = getenv(SCENARIO_VARIABLE);		\
									\
		if (wanted && !strcmp(wanted, #name)) {			\
			setvbuf(stdout, NULL, _IOLBF, 0);		\
			name();						\
			exit(0);					\
		}							\
	}								\
	static void name(void)

#define MUST(condition)							\
	do {								\
		if (!(condition)) {					\
			printf("line %d: %s (errno %d)\n", __LINE__,	\
			       #condition, errno);			\
			_exit(1);					\
		}							\
	} while (0)

/* A scenario that must pass plain, and under both policies with the same output. */
#define SAME_AS_PLAIN(name)						\
	TEST(name##_as_plain)						\
	{								\
		expect_same_as_plain(_metadata, #name);			\
	}

/* @policy is NULL for a plain run. */
struct launch {
	const char *scenario;
	const char *policy;
	unsigned int timeout_ms;
	bool as_nobody;
	unsigned int flags;
	unsigned int toggled_rules;
};

struct run {
	pid_t pid;
	int input_fd;
	int output_fd;
	int events_fd;
	int status;
	size_t output_len;
	char output[8192];
	char events[32768];
};

/* In a scenario: a variable that its test has set. */
static inline const char *setting(const char *name)
{
	const char *value = getenv(name);

	MUST(value);
	return value;
}

/* In a scenario: whether this variant is the leader, or a plain run. */
static inline bool leads(void)
{
	return !strcmp(setting("POPCORN_LEADER"), THIS_ISA);
}

/* In a scenario: whether this is the variant that its test has chosen. */
static inline bool is_odd(void)
{
	return leads() == !strcmp(setting("ODD"), "leader");
}

static inline int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0755), err = 0;

	if (fd < 0)
		return errno;
	if (write(fd, text, strlen(text)) < 0)
		err = errno;
	close(fd);
	return err;
}

/* The text lasts until the next call. */
static inline const char *read_file(const char *path)
{
	static char text[4096];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);

	text[len < 0 ? 0 : len] = '\0';
	if (fd >= 0)
		close(fd);
	return text;
}

static inline const char *proc_path(pid_t pid, const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return path;
}

static inline void become(uid_t user)
{
	MUST(!setresgid(user, user, user) && !setresuid(user, user, user));
	/* Or /proc/self would stay root's. */
	MUST(!prctl(PR_SET_DUMPABLE, 1));
}

static inline void exec_scenario(const char *scenario)
{
	setenv(SCENARIO_VARIABLE, scenario, 1);
	execl("/proc/self/exe", scenario, NULL);
	MUST(false);
}

static inline void enter_scenario(const struct launch *launch)
{
	struct popcorn_mvx_options options = { .timeout_ms = launch->timeout_ms };

	options.flags = launch->flags;
	options.toggled_rules = launch->toggled_rules;
	if (launch->as_nobody)
		become(NOBODY);
	if (launch->policy) {
		MUST(!ioctl(open("/dev/popcorn", O_RDONLY | O_CLOEXEC),
			    POPCORN_IOC_MVX_OPTIONS, &options));
		MUST(!write_file("/proc/self/popcorn/policy", launch->policy));
		MUST(!write_file("/proc/self/popcorn/mode", "mvx"));
	}
	setenv("POPCORN_LEADER", THIS_ISA, 1);
	exec_scenario(launch->scenario);
}

static inline void run_start(struct run *run, struct launch launch)
{
	int input[2], output[2];

	memset(run, 0, sizeof(*run));
	run->events_fd = open("/dev/popcorn", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	MUST(run->events_fd >= 0);
	while (read(run->events_fd, run->events, sizeof(run->events)) > 0)
		continue;
	memset(run->events, 0, sizeof(run->events));

	MUST(!pipe2(input, O_CLOEXEC) && !pipe2(output, O_CLOEXEC));
	run->pid = fork();
	MUST(run->pid >= 0);
	if (!run->pid) {
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		enter_scenario(&launch);
	}
	close(input[0]);
	close(output[1]);
	run->input_fd = input[1];
	run->output_fd = output[0];
}

/* Read the output until it has @text, or with NULL to its end. */
static inline bool run_read(struct run *run, const char *text)
{
	ssize_t len;

	while (!text || !strstr(run->output, text)) {
		len = read(run->output_fd, run->output + run->output_len,
			   sizeof(run->output) - 1 - run->output_len);
		if (len <= 0)
			return false;
		run->output_len += len;
	}
	return true;
}

/* The events since the start. */
static inline const char *run_events(struct run *run)
{
	size_t len = strlen(run->events);
	ssize_t got;

	while ((got = read(run->events_fd, run->events + len,
			   sizeof(run->events) - 1 - len)) > 0)
		len += got;
	return run->events;
}

/* Waits for the whole tree. Returns the exit status as a shell shows it. */
static inline int run_finish(struct run *run)
{
	close(run->input_fd);
	run_read(run, NULL);
	MUST(waitpid(run->pid, &run->status, 0) == run->pid);
	run_events(run);
	close(run->output_fd);
	close(run->events_fd);
	return WIFEXITED(run->status) ? WEXITSTATUS(run->status) :
					128 + WTERMSIG(run->status);
}

static inline int run_scenario(struct run *run, const char *scenario, const char *policy)
{
	run_start(run, (struct launch){ .scenario = scenario, .policy = policy });
	return run_finish(run);
}

#define EXPECT_EXIT(code, run, finish)					\
	EXPECT_EQ(code, finish)						\
		TH_LOG("output: %s\nevents: %s", (run)->output, (run)->events)

#define EXPECT_TEXT(text, within)					\
	EXPECT_NE(NULL, strstr(within, text))				\
		TH_LOG("no %s in: %s", text, within)

static inline void expect_same_as_plain(struct __test_metadata *_metadata,
					const char *scenario)
{
	static const char *const policies[] = { "no-leak", "strict" };
	struct run plain, run;

	EXPECT_EXIT(0, &plain, run_scenario(&plain, scenario, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		EXPECT_EXIT(0, &run, run_scenario(&run, scenario, policies[i]));
		EXPECT_STREQ(plain.output, run.output);
		EXPECT_STREQ("", run.events);
	}
}

/* The scenario prints "effect" when it runs plain, and is stopped first if not. */
static inline void expect_divergence(struct __test_metadata *_metadata,
				     const char *scenario, const char *in_event)
{
	struct run run;

	run_scenario(&run, scenario, NULL);
	EXPECT_TEXT("effect", run.output);
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, scenario, "no-leak"));
	EXPECT_EQ(NULL, strstr(run.output, "effect"));
	EXPECT_TEXT("\"divergence\"", run.events);
	EXPECT_TEXT(in_event, run.events);
}

#endif /* POPCORN_SCENARIO_H */
