// SPDX-License-Identifier: GPL-2.0
/* /proc/PID/popcorn: what its files show, and who may change them. */

#include <pthread.h>

#include "scenario.h"

#define MODE "/proc/self/popcorn/mode"
#define POLICY "/proc/self/popcorn/policy"
#define REACTION "/proc/self/popcorn/on_divergence"
#define LIMIT "/proc/self/popcorn/contain_limit"
#define STATUS "/proc/self/popcorn/status"

SCENARIO(obey)
{
	char byte;

	puts("ready");
	while (read(STDIN_FILENO, &byte, 1) == 1) {
		for (int i = 0; i < 100; i++)
			getppid();
		printf("did %c\n", byte);
	}
}

static void start_obeying(struct run *run, const char *policy, bool as_nobody)
{
	run_start(run, (struct launch){ "obey", policy, .as_nobody = as_nobody });
	MUST(run_read(run, "ready"));
}

static long counter(pid_t pid, const char *key)
{
	const char *line = strstr(read_file(proc_path(pid, "popcorn/status")), key);

	MUST(line);
	return strtol(line + strlen(key), NULL, 10);
}

TEST(defaults)
{
	EXPECT_STREQ("off\n", read_file(MODE));
	EXPECT_STREQ("no-leak\n", read_file(POLICY));
	EXPECT_TEXT("mode: off\npending: none\nrole: none\nnode: ", read_file(STATUS));
}

TEST(bad_values_change_nothing)
{
	static const char *const bad[] = { "\n", "MVX", "mvx mvx", "1", "mv", "strict,no-leak" };
	char large[8192];
	int fd;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(EINVAL, write_file(MODE, bad[i]));
		EXPECT_EQ(EINVAL, write_file(POLICY, bad[i]));
	}
	fd = open(MODE, O_WRONLY);
	EXPECT_EQ(-1, write(fd, "mvx\0x", 5));
	memset(large, ' ', sizeof(large));
	EXPECT_EQ(-1, write(fd, large, sizeof(large)));
	EXPECT_EQ(EINVAL, write_file(STATUS, "mvx"));
	EXPECT_TEXT("mode: off\npending: none\n", read_file(STATUS));
	EXPECT_STREQ("no-leak\n", read_file(POLICY));
}

TEST(mvx_is_pending_until_exec_and_inherited)
{
	int status;

	ASSERT_EQ(0, write_file(MODE, " mvx\r\n"));
	EXPECT_STREQ("off\n", read_file(MODE));
	EXPECT_TEXT("pending: mvx\n", read_file(STATUS));
	if (!fork()) {
		execlp("grep", "grep", "-qx", "mvx", MODE, NULL);
		_exit(127);
	}
	wait(&status);
	EXPECT_EQ(0, status);

	ASSERT_EQ(0, write_file(MODE, "off"));
	EXPECT_TEXT("pending: none\n", read_file(STATUS));
}

TEST(mvx_from_outside_is_refused)
{
	struct run run;

	start_obeying(&run, NULL, false);
	EXPECT_EQ(EBUSY, write_file(proc_path(run.pid, "popcorn/mode"), "mvx"));
	EXPECT_TEXT("pending: none\n", read_file(proc_path(run.pid, "popcorn/status")));
	EXPECT_EQ(0, run_finish(&run));
}

static void *rest(void *unused)
{
	pause();
	return NULL;
}

TEST(mvx_with_threads_is_refused)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, rest, NULL));
	EXPECT_EQ(EBUSY, write_file(MODE, "mvx"));
}

TEST(only_an_administrator_keeps_new_privileges)
{
	ASSERT_EQ(0, write_file(MODE, "mvx"));
	EXPECT_EQ(0, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
	become(NOBODY);
	ASSERT_EQ(0, write_file(MODE, "mvx"));
	EXPECT_EQ(1, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
	EXPECT_EQ(EPERM, write_file(MODE, "off"));
}

TEST(policy_changes_while_running)
{
	struct run run;
	long waits;

	start_obeying(&run, "no-leak", false);
	EXPECT_STREQ("mvx\n", read_file(proc_path(run.pid, "popcorn/mode")));
	EXPECT_TEXT("role: leader\n", read_file(proc_path(run.pid, "popcorn/status")));
	EXPECT_EQ(EBUSY, write_file(proc_path(run.pid, "popcorn/mode"), "off"));

	waits = counter(run.pid, "\nwaits: ");
	MUST(write(run.input_fd, "a", 1) == 1 && run_read(&run, "did a"));
	/* Its answer waits, unless that can be deferred. */
	EXPECT_GE(waits + 1, counter(run.pid, "\nwaits: "));
	EXPECT_LT(100, counter(run.pid, "\ncalls: "));

	ASSERT_EQ(0, write_file(proc_path(run.pid, "popcorn/policy"), "strict\n"));
	MUST(write(run.input_fd, "b", 1) == 1 && run_read(&run, "did b"));
	EXPECT_LE(waits + 101, counter(run.pid, "\nwaits: "));

	EXPECT_EQ(0, write_file(proc_path(run.pid, "popcorn/policy"), "no-leak"));
	EXPECT_EXIT(0, &run, run_finish(&run));
}

TEST(the_owner_raises_but_does_not_lower)
{
	struct run run;
	int by_root, by_owner;

	start_obeying(&run, "no-leak", true);
	by_root = open(proc_path(run.pid, "popcorn/policy"), O_WRONLY);

	ASSERT_EQ(0, seteuid(NOBODY - 1));
	EXPECT_EQ(EACCES, write_file(proc_path(run.pid, "popcorn/policy"), "strict"));
	ASSERT_EQ(0, seteuid(0) || seteuid(NOBODY));
	by_owner = open(proc_path(run.pid, "popcorn/policy"), O_WRONLY);
	EXPECT_EQ(6, write(by_owner, "strict", 6));
	EXPECT_EQ(-1, write(by_owner, "no-leak", 7));
	/* Both the opener and the writer need the right. */
	EXPECT_EQ(-1, write(by_root, "no-leak", 7));
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(-1, write(by_owner, "no-leak", 7));
	EXPECT_STREQ("strict\n", read_file(proc_path(run.pid, "popcorn/policy")));

	EXPECT_EQ(7, write(by_root, "no-leak", 7));
	EXPECT_EXIT(0, &run, run_finish(&run));
}

TEST(containment_is_set_ahead_of_an_exec)
{
	EXPECT_STREQ("stop\n", read_file(REACTION));
	EXPECT_STREQ("100\n", read_file(LIMIT));
	ASSERT_EQ(0, write_file(REACTION, "contain\n") || write_file(LIMIT, " 7\r\n"));
	EXPECT_EQ(EINVAL, write_file(REACTION, "continue"));
	EXPECT_EQ(EINVAL, write_file(LIMIT, "0"));
	EXPECT_EQ(EINVAL, write_file(LIMIT, "-1"));
	EXPECT_EQ(EINVAL, write_file(LIMIT, "1000001"));

	ASSERT_EQ(0, write_file(MODE, "mvx"));
	EXPECT_EQ(0, system("grep -qx 'contain_limit: 7' " STATUS));
}

TEST(the_owner_contains_less_but_not_more)
{
	struct run run;

	start_obeying(&run, "no-leak", true);
	ASSERT_EQ(0, write_file(proc_path(run.pid, "popcorn/on_divergence"), "contain"));
	ASSERT_EQ(0, seteuid(NOBODY));
	EXPECT_EQ(EPERM, write_file(proc_path(run.pid, "popcorn/contain_limit"), "101"));
	EXPECT_EQ(0, write_file(proc_path(run.pid, "popcorn/contain_limit"), "5"));
	EXPECT_EQ(5, counter(run.pid, "\ncontain_limit: "));
	EXPECT_EQ(EPERM, write_file(proc_path(run.pid, "popcorn/on_divergence"), "report"));
	EXPECT_EQ(0, write_file(proc_path(run.pid, "popcorn/on_divergence"), "stop"));
	EXPECT_EQ(EPERM, write_file(proc_path(run.pid, "popcorn/on_divergence"), "contain"));
	EXPECT_TEXT("on_divergence: stop\n", read_file(proc_path(run.pid, "popcorn/status")));
	EXPECT_EXIT(0, &run, run_finish(&run));
}

SCENARIO(shed)
{
	MUST(!geteuid());
	printf("%d ", write_file(POLICY, "no-leak") == EPERM);
	printf("%d\n", write_file(MODE, "off") == EPERM);
}

TEST(a_protected_root_cannot_lower)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "shed", NULL));
	EXPECT_STREQ("0 0\n", run.output);
	EXPECT_EXIT(0, &run, run_scenario(&run, "shed", "strict"));
	EXPECT_STREQ("1 1\n", run.output);
}

TEST_HARNESS_MAIN
