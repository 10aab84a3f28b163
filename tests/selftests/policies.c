// SPDX-License-Identifier: GPL-2.0
/* What each policy stops, and what it lets through. */

#include <sys/mman.h>
#include <sys/stat.h>

#include "scenario.h"

#define MARKER "/tmp/policies-marker"

static const char *const policies[] = { "strict", "no-leak", "no-exec", "relaxed" };

#define for_each_policy(i) for (size_t i = 0; (i) < ARRAY_SIZE(policies); (i)++)

enum { STRICT, NO_LEAK, NO_EXEC, RELAXED };

SCENARIO(reads_elsewhere)
{
	char byte;

	puts("ready");
	MUST(read(leads() ? STDIN_FILENO : 100, &byte, 1) == 1);
}

TEST(only_strict_stops_an_input)
{
	struct run run;
	int left, input;
	char path[64];

	for_each_policy(i) {
		run_start(&run, (struct launch){ "reads_elsewhere", .policy = policies[i] });
		snprintf(path, sizeof(path), "/proc/self/fd/%d", run.input_fd);
		input = open(path, O_RDONLY | O_CLOEXEC);
		ASSERT_EQ(1, write(run.input_fd, "x", 1));
		EXPECT_EXIT(i == RELAXED ? 0 : POPCORN_EXIT_DIVERGED, &run, run_finish(&run));
		ASSERT_EQ(0, ioctl(input, FIONREAD, &left));
		/* Elsewhere the verdict can overtake the read. */
		if (i == STRICT || i == RELAXED)
			EXPECT_EQ(i == STRICT, left);
		close(input);
	}
}

SCENARIO(writes_other_bytes)
{
	printf("%s\n", leads() ? "the leader's secret" : "none");
	if (!leads())
		puts("and one more write");
	close(open("/dev/null", O_RDONLY));
	if (leads())
		puts("and another");
}

TEST(a_leak)
{
	struct run run;

	for (size_t i = STRICT; i <= NO_LEAK; i++) {
		EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
			    run_scenario(&run, "writes_other_bytes", policies[i]));
		EXPECT_STREQ("", run.output);
	}
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, "writes_other_bytes", "no-exec"));
	EXPECT_TEXT("\"syscall\":\"write\"", run.events);
	EXPECT_EXIT(0, &run, run_scenario(&run, "writes_other_bytes", "relaxed"));
	EXPECT_STREQ("the leader's secret\nand another\n", run.output);
	EXPECT_STREQ("", run.events);
}

SCENARIO(unlinks_another_file)
{
	puts("ready");
	unlink(leads() ? "/tmp/nothing-here" : "/tmp/nor-here");
}

TEST(every_policy_notices_another_path)
{
	struct run run;

	for_each_policy(i) {
		EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
			    run_scenario(&run, "unlinks_another_file", policies[i]));
		EXPECT_TEXT("\"syscall\":\"unlinkat\"", run.events);
	}
}

SCENARIO(gains_alone)
{
	const char *how = setting("HOW");

	puts("ready");
	if (!leads())
		return;
	if (!strcmp(how, "execve"))
		execlp("touch", "touch", MARKER, NULL);
	else if (!strcmp(how, "mmap"))
		MUST(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	else if (!strcmp(how, "setuid"))
		MUST(!setuid(0));
	else if (!strcmp(how, "fchmodat"))
		MUST(!chmod("/tmp", 01777));
	else if (!strcmp(how, "openat"))
		open(MARKER, O_CREAT, 04755);
	write_file(MARKER, "");
}

TEST(every_policy_stops_new_code_and_privilege)
{
	static const char *const ways[] = { "execve", "mmap", "setuid", "fchmodat", "openat" };
	struct run run;

	for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
		setenv("HOW", ways[way], 1);
		EXPECT_EXIT(0, &run, run_scenario(&run, "gains_alone", NULL));
		EXPECT_EQ(0, unlink(MARKER));
		for (size_t i = NO_EXEC; i <= RELAXED; i++) {
			EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
				    run_scenario(&run, "gains_alone", policies[i]));
			EXPECT_TEXT(ways[way], run.events);
			EXPECT_EQ(-1, unlink(MARKER));
		}
	}
}

SCENARIO(lags_for_good)
{
	puts("ready");
	while (!leads())
		continue;
	write_file(MARKER, "");
	pause();
}

TEST(a_follower_that_stays_behind_ends_the_program)
{
	struct run run;

	run_start(&run, (struct launch){ "lags_for_good", "no-exec", .timeout_ms = 3000 });
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_finish(&run));
	EXPECT_EQ(0, unlink(MARKER));
}

TEST_HARNESS_MAIN
