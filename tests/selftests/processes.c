// SPDX-License-Identifier: GPL-2.0
/* Process trees under MVX. */

#include <dlfcn.h>
#include <pwd.h>
#include <sched.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "scenario.h"

static int exit_code_of(pid_t pid)
{
	int status;

	MUST(pid > 0 && waitpid(pid, &status, 0) == pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

SCENARIO(forks)
{
	pid_t parent = getpid(), children[8];

	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = fork();
		if (!children[i])
			_exit(getppid() == parent && gettid() == getpid() ? (int)i : 99);
	}
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		printf("%d\n", exit_code_of(children[i]));
}
SAME_AS_PLAIN(forks)

SCENARIO(spawns)
{
	char *echo[] = { "echo", "spawned", NULL }, *none[] = { NULL };
	pid_t pid;

	MUST(!posix_spawnp(&pid, "echo", NULL, NULL, echo, environ));
	MUST(!exit_code_of(pid));
	/* The child reports this through the memory that it borrows. */
	MUST(posix_spawn(&pid, "/missing", NULL, NULL, none, environ) == ENOENT);

	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions) */
	pid = vfork();
	if (!pid)
		_exit(7);
	printf("%d\n", exit_code_of(pid));
}
SAME_AS_PLAIN(spawns)

SCENARIO(runs_a_script_of_the_leader)
{
	MUST(!write_file("/tmp/only-here", "#!/bin/sh -e\necho \"$0 got $1\" | tr a-z A-Z\n"));
	MUST(!chdir("/tmp"));
	execl("./only-here", "only-here", "it", NULL);
	MUST(false);
}
SAME_AS_PLAIN(runs_a_script_of_the_leader)

SCENARIO(passes_long_arguments)
{
	static char word[100000];
	char *argv[20] = { "sh", "-c", "echo $# ${#1}", "sh" };

	memset(word, 'x', sizeof(word) - 1);
	for (int i = 4; i < 19; i++)
		argv[i] = word;
	execv("/bin/sh", argv);
	MUST(false);
}
SAME_AS_PLAIN(passes_long_arguments)

SCENARIO(daemonises)
{
	pid_t first = getpid();

	MUST(!daemon(0, 1));
	while (getppid() == first)
		usleep(1000);
	MUST(getsid(0) == getpid());
	puts("outlived its parent");
}
SAME_AS_PLAIN(daemonises)

SCENARIO(shows_what_it_inherited)
{
	struct sigaction action;
	sigset_t blocked;

	sigaction(SIGUSR1, NULL, &action);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	printf("%lu %lu %lu %d %d\n", getauxval(AT_UID), getauxval(AT_EGID),
	       getauxval(AT_SECURE), action.sa_handler == SIG_IGN, sigismember(&blocked, SIGUSR2));
	MUST(open("/etc/popcorn/key", O_RDONLY) < 0 && errno == EACCES);
}

SCENARIO(drops_privileges)
{
	MUST(!setresgid(1, 1, 1) && !setresuid(NOBODY, NOBODY, NOBODY));
	exec_scenario("shows_what_it_inherited");
}

TEST(a_new_program_inherits_the_leaders_state)
{
	sigset_t set;

	signal(SIGUSR1, SIG_IGN);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	sigprocmask(SIG_BLOCK, &set, NULL);
	expect_same_as_plain(_metadata, "drops_privileges");
}

SCENARIO(changes_root)
{
	mkdir("/tmp/jail", 0755);
	MUST(!write_file("/tmp/jail/inside", "jailed\n"));
	MUST(!chroot("/tmp/jail") && !chdir("/"));
	MUST(!dlopen("libm.so.6", RTLD_NOW));
	fputs(read_file("/inside"), stdout);
}
SAME_AS_PLAIN(changes_root)

SCENARIO(passes_a_descriptor)
{
	char control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8))), byte = 0;
	struct iovec iov = { &byte, 1 };
	struct msghdr msg = { NULL, 0, &iov, 1, control, sizeof(control), 0 };
	struct cmsghdr *cmsg = CMSG_FIRSTHDR(&msg);
	int pair[2], fd = STDOUT_FILENO;
	pid_t pid;

	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	pid = fork();
	if (!pid) {
		close(STDOUT_FILENO);
		MUST(recvmsg(pair[1], &msg, 0) == 1);
		memcpy(&fd, CMSG_DATA(cmsg), sizeof(fd));
		_exit(write(fd, "passed\n", 7) != 7);
	}
	*cmsg = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(cmsg), &fd, sizeof(fd));
	MUST(sendmsg(pair[0], &msg, 0) == 1);
	MUST(!exit_code_of(pid));
}
SAME_AS_PLAIN(passes_a_descriptor)

/* The count depends on the schedule, and each value is compared as it is written. */
SCENARIO(races_on_shared_memory)
{
	volatile long *count = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int null = open("/dev/null", O_WRONLY);
	pid_t children[3];

	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = fork();
		if (children[i])
			continue;
		for (int round = 0; round < 50; round++) {
			long seen = *count;

			sched_yield();
			*count = seen * 3 + (long)i;
			*count %= 1000003;
			dprintf(null, "%ld", *count);
		}
		_exit(0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		MUST(!exit_code_of(children[i]));
}
SAME_AS_PLAIN(races_on_shared_memory)

SCENARIO(stops_a_child_that_shares_memory)
{
	int status;
	pid_t pid;

	MUST(mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	pid = fork();
	/* NOLINTNEXTLINE(bugprone-infinite-loop): the child is killed. */
	while (!pid) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
		sched_yield();
	}
	for (int i = 0; i < 10; i++) {
		MUST(!kill(pid, SIGSTOP) && waitpid(pid, &status, WUNTRACED) == pid);
		MUST(WIFSTOPPED(status) && !kill(pid, SIGCONT));
	}
	kill(pid, SIGKILL);
}
SAME_AS_PLAIN(stops_a_child_that_shares_memory)

static int recurse(int depth)
{
	volatile char frame[65536] = { 1 };

	return depth ? recurse(depth - 1) + frame[0] : 0;
}

SCENARIO(raises_its_stack_limit)
{
	struct rlimit limit = { 32 << 20, RLIM_INFINITY };

	MUST(!setrlimit(RLIMIT_STACK, &limit));
	printf("%d\n", recurse(200));
}
SAME_AS_PLAIN(raises_its_stack_limit)

SCENARIO(loads_a_library)
{
	int before = dup(STDIN_FILENO);
	double (*cube_root)(double x);
	void *library;

	close(before);
	library = dlopen("libm.so.6", RTLD_NOW);
	MUST(library && dup(STDIN_FILENO) == before);
	cube_root = dlsym(library, "cbrt");
	MUST(!dlopen("libmissing.so", RTLD_NOW));
	printf("%g %s\n", cube_root(27), getpwuid(NOBODY)->pw_name);
}
SAME_AS_PLAIN(loads_a_library)

SCENARIO(loads_another_library)
{
	MUST(dlopen(leads() ? "libm.so.6" : "libresolv.so.2", RTLD_NOW));
	puts("effect");
}

TEST(variants_must_load_the_same_library)
{
	expect_divergence(_metadata, "loads_another_library", "load-library");
}

#define LIBGCC "/lib/" TRIPLET "/libgcc_s.so.1"

SCENARIO(loads_gccs_helpers)
{
	MUST(puts("before") >= 0 && !fflush(stdout));
	MUST(!is_odd() || (dlopen("libgcc_s.so.1", RTLD_NOW) && dlopen("libatomic.so.1", RTLD_NOW)));
	puts("after");
}

/* The lab's nodes have no cache. The loader opens an empty one as it would any other. */
TEST(the_leader_alone_may_load_gccs_helpers)
{
	setenv("ODD", "leader", 1);
	ASSERT_EQ(0, write_file("/etc/ld.so.cache", ""));
	expect_same_as_plain(_metadata, "loads_gccs_helpers");
	unlink("/etc/ld.so.cache");
}

TEST(the_follower_alone_may_load_gccs_helpers)
{
	setenv("ODD", "follower", 1);
	expect_same_as_plain(_metadata, "loads_gccs_helpers");
}

SCENARIO(loads_libgcc_as_nobody)
{
	MUST(!setuid(NOBODY));
	MUST(!leads() || dlopen(LIBGCC, RTLD_NOW));
	puts("effect");
}

SCENARIO(loads_libgcc_from_elsewhere)
{
	MUST(!leads() || dlopen("/." LIBGCC, RTLD_NOW));
	puts("effect");
}

SCENARIO(loads_libgcc_in_a_chroot)
{
	MUST(!chroot("/usr"));
	MUST(!leads() || dlopen(LIBGCC, RTLD_NOW));
	puts("effect");
}

TEST(only_the_systems_libgcc_may_be_loaded_alone)
{
	struct stat before;

	expect_divergence(_metadata, "loads_libgcc_from_elsewhere", "load-library");
	expect_divergence(_metadata, "loads_libgcc_in_a_chroot", "load-library");
	ASSERT_EQ(0, stat(LIBGCC, &before));
	ASSERT_EQ(0, chown(LIBGCC, NOBODY, -1));
	expect_divergence(_metadata, "loads_libgcc_as_nobody", "load-library");
	EXPECT_EQ(0, chown(LIBGCC, before.st_uid, -1));
}

SCENARIO(diverges_in_a_grandchild)
{
	if (fork()) {
		wait(NULL);
		puts("effect");
	} else if (fork()) {
		wait(NULL);
	} else {
		printf("effect %d\n", leads());
	}
}

TEST(a_divergence_stops_the_whole_tree)
{
	expect_divergence(_metadata, "diverges_in_a_grandchild", "\"write\"");
}

SCENARIO(execs_another_program)
{
	execlp("echo", "echo", "effect", leads() ? "1" : "2", NULL);
}

TEST(variants_must_exec_the_same)
{
	expect_divergence(_metadata, "execs_another_program", "\"execve\"");
}

SCENARIO(execs_what_only_the_leader_has)
{
	char *copy[] = { "cp", "/bin/echo", "/tmp/echo-only-here", NULL };
	pid_t pid;

	MUST(!posix_spawnp(&pid, "cp", NULL, NULL, copy, environ) && !exit_code_of(pid));
	execl(copy[2], "echo", "ran", NULL);
	MUST(errno == EREMOTEIO);
	puts("went on");
}

TEST(an_exec_that_cannot_be_protected_fails)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "execs_what_only_the_leader_has", NULL));
	EXPECT_STREQ("ran\n", run.output);
	EXPECT_EXIT(0, &run, run_scenario(&run, "execs_what_only_the_leader_has", "no-leak"));
	EXPECT_STREQ("went on\n", run.output);
	EXPECT_TEXT("/tmp/echo-only-here is missing on node", run.events);
	/* This node follows next. */
	EXPECT_EQ(0, unlink("/tmp/echo-only-here"));
}

SCENARIO(kills_its_children)
{
	for (int i = 0; i < 20; i++) {
		pid_t pid = fork();

		if (!pid && i % 2)
			execlp("sleep", "sleep", "100", NULL);
		/* NOLINTNEXTLINE(bugprone-infinite-loop): the child is killed. */
		while (!pid)
			getppid();
		usleep(i * 2000);
		kill(pid, SIGKILL);
		MUST(exit_code_of(pid) == 128 + SIGKILL);
	}
}
SAME_AS_PLAIN(kills_its_children)

TEST_HARNESS_MAIN
