// SPDX-License-Identifier: GPL-2.0
/* Signals under MVX. */

#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <time.h>

#include "scenario.h"

static volatile sig_atomic_t caught;
static siginfo_t last;

static void count(int signr, siginfo_t *info, void *context)
{
	caught++;
	last = *info;
}

static void handle(int signr, int flags)
{
	struct sigaction action = { .sa_sigaction = count, .sa_flags = SA_SIGINFO | flags };

	MUST(!sigaction(signr, &action, NULL));
}

static sigset_t block(int signr)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signr);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return set;
}

static void tick_every(long microseconds)
{
	struct itimerval timer = { { 0, microseconds }, { 0, microseconds } };

	MUST(!setitimer(ITIMER_REAL, &timer, NULL));
}

/* Signals come in the middle of a computation whose result depends on when. */
SCENARIO(takes_signals_while_computing)
{
	int null = open("/dev/null", O_WRONLY);
	unsigned long mix = 0;

	handle(SIGALRM, SA_RESTART);
	tick_every(20000);
	while (caught < 20) {
		for (int i = 0; i < 100000; i++)
			mix = mix * 31 + caught;
		dprintf(null, "%lu", mix);
	}
}
SAME_AS_PLAIN(takes_signals_while_computing)

SCENARIO(takes_a_signal_as_it_unblocks)
{
	sigset_t set = block(SIGUSR1);

	handle(SIGUSR1, 0);
	raise(SIGUSR1);
	MUST(!caught);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	MUST(caught == 1);
	MUST(last.si_pid == getpid() && last.si_code == SI_TKILL);
}
SAME_AS_PLAIN(takes_a_signal_as_it_unblocks)

SCENARIO(takes_queued_signals_in_order)
{
	sigset_t set = block(SIGRTMIN);

	handle(SIGRTMIN, 0);
	for (int i = 1; i <= 5; i++)
		MUST(!sigqueue(getpid(), SIGRTMIN, (union sigval){ .sival_int = i }));
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	printf("%d %d\n", caught, last.si_int);
}
SAME_AS_PLAIN(takes_queued_signals_in_order)

SCENARIO(is_interrupted)
{
	struct timespec left = {}, minute = { 60, 0 };
	int ends[2];
	char byte;

	MUST(!pipe(ends));
	handle(SIGALRM, 0);
	tick_every(50000);
	MUST(read(ends[0], &byte, 1) < 0 && errno == EINTR);
	MUST(nanosleep(&minute, &left) < 0 && errno == EINTR && left.tv_sec >= 30);
	MUST(poll(NULL, 0, -1) < 0 && errno == EINTR);
	MUST(pause() < 0 && errno == EINTR);
	tick_every(0);
}
SAME_AS_PLAIN(is_interrupted)

static int wake_fd;

static void wake_on_third(int signr)
{
	if (++caught == 3 && write(wake_fd, "x", 1) != 1)
		_exit(1);
}

SCENARIO(is_restarted)
{
	int ends[2];
	char byte;

	MUST(!pipe(ends));
	wake_fd = ends[1];
	signal(SIGALRM, wake_on_third);
	tick_every(50000);
	MUST(read(ends[0], &byte, 1) == 1 && caught >= 3);
	tick_every(0);
}
SAME_AS_PLAIN(is_restarted)

SCENARIO(waits_with_another_mask)
{
	sigset_t none, now;

	block(SIGUSR1);
	handle(SIGUSR1, 0);
	sigemptyset(&none);
	raise(SIGUSR1);
	MUST(sigsuspend(&none) < 0 && caught == 1);
	raise(SIGUSR1);
	MUST(ppoll(NULL, 0, NULL, &none) < 0 && caught == 2);
	sigprocmask(SIG_BLOCK, NULL, &now);
	printf("%d\n", sigismember(&now, SIGUSR1));
}
SAME_AS_PLAIN(waits_with_another_mask)

SCENARIO(gets_its_pointer_from_a_timer)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	struct itimerspec soon = { .it_value.tv_nsec = 1000000 };
	sigset_t none, set = block(SIGUSR1);
	siginfo_t info;
	timer_t timer;

	handle(SIGUSR1, 0);
	sigemptyset(&none);
	event.sigev_value.sival_ptr = &timer;
	MUST(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	MUST(!timer_settime(timer, 0, &soon, NULL));
	sigsuspend(&none);
	MUST(last.si_ptr == &timer);
	MUST(!timer_settime(timer, 0, &soon, NULL));
	MUST(sigwaitinfo(&set, &info) == SIGUSR1 && info.si_ptr == &timer);
}
SAME_AS_PLAIN(gets_its_pointer_from_a_timer)

SCENARIO(reads_a_signalfd)
{
	sigset_t set = block(SIGCHLD);
	int fd = signalfd(-1, &set, 0);
	struct signalfd_siginfo info;
	pid_t pid = fork();

	if (!pid)
		_exit(9);
	MUST(read(fd, &info, sizeof(info)) == sizeof(info) && (pid_t)info.ssi_pid == pid);
	printf("%u %d\n", info.ssi_signo, info.ssi_status);
}
SAME_AS_PLAIN(reads_a_signalfd)

static sigjmp_buf probe;

static void leave_probe(int signr)
{
	siglongjmp(probe, 1);
}

/* As a library finds out what the CPU can do. */
SCENARIO(survives_a_fault_in_one_variant)
{
	sigset_t all, before;

	handle(SIGINT, 0);
	if (leads() == !strcmp(setting("FAULT_IN"), "leader")) {
		sigfillset(&all);
		sigdelset(&all, SIGSEGV);
		sigprocmask(SIG_SETMASK, &all, &before);
		signal(SIGSEGV, leave_probe);
		if (!sigsetjmp(probe, 1))
			*(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
		sigprocmask(SIG_SETMASK, &before, NULL);
	}
	puts("survived");
}

SCENARIO(dies_of_a_fault)
{
	const char *where = setting("FAULT_IN");

	if (!strcmp(where, "both") || leads() == !strcmp(where, "leader"))
		*(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
	puts("effect");
}

TEST(a_handled_fault_is_each_variants_own)
{
	setenv("FAULT_IN", "leader", 1);
	expect_same_as_plain(_metadata, "survives_a_fault_in_one_variant");
	setenv("FAULT_IN", "follower", 1);
	expect_same_as_plain(_metadata, "survives_a_fault_in_one_variant");
}

TEST(a_fault_that_kills_one_variant_is_a_divergence)
{
	struct run run;

	setenv("FAULT_IN", "follower", 1);
	expect_divergence(_metadata, "dies_of_a_fault", "fatal-fault(11)");
	setenv("FAULT_IN", "leader", 1);
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, "dies_of_a_fault", "no-leak"));
	EXPECT_TEXT("fatal-fault(11)", run.events);
}

TEST(a_fault_in_both_is_a_crash_without_a_core)
{
	struct rlimit any = { RLIM_INFINITY, RLIM_INFINITY };
	struct run run;

	setenv("FAULT_IN", "both", 1);
	ASSERT_EQ(0, setrlimit(RLIMIT_CORE, &any));
	EXPECT_EXIT(128 + SIGSEGV, &run, run_scenario(&run, "dies_of_a_fault", NULL));
	EXPECT_TRUE(WCOREDUMP(run.status));
	EXPECT_EQ(0, unlink("core"));

	EXPECT_EXIT(128 + SIGSEGV, &run, run_scenario(&run, "dies_of_a_fault", "no-leak"));
	EXPECT_FALSE(WCOREDUMP(run.status));
	EXPECT_EQ(-1, access("core", F_OK));
	EXPECT_STREQ("", run.events);
}

SCENARIO(aborts)
{
	abort();
}

SCENARIO(computes_for_ever)
{
	puts("ready");
	for (;;)
		continue;
}

TEST(a_fatal_signal_is_no_divergence)
{
	static const int signals[] = { SIGTERM, SIGKILL, SIGSEGV };
	struct run run;

	EXPECT_EXIT(128 + SIGABRT, &run, run_scenario(&run, "aborts", "no-leak"));
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		run_start(&run, (struct launch){ .scenario = "computes_for_ever", .policy = "no-leak" });
		ASSERT_TRUE(run_read(&run, "ready"));
		kill(run.pid, signals[i]);
		EXPECT_EXIT(128 + signals[i], &run, run_finish(&run));
		EXPECT_STREQ("", run.events);
	}
}

SCENARIO(reads_its_input)
{
	char byte;

	puts("ready");
	MUST(read(STDIN_FILENO, &byte, 1) == 1);
}

/* SIGQUIT is dequeued, and acted on, in the middle of the read. */
TEST(a_variant_that_dies_in_a_call_lets_go_of_the_file)
{
	struct pollfd pipe_end = {};
	struct run run;
	siginfo_t info;

	run_start(&run, (struct launch){ .scenario = "reads_its_input", .policy = "no-leak" });
	ASSERT_TRUE(run_read(&run, "ready"));
	while (!strstr(read_file(proc_path(run.pid, "stat")), ") S "))
		usleep(1000);
	kill(run.pid, SIGQUIT);
	ASSERT_EQ(0, waitid(P_PID, run.pid, &info, WEXITED | WNOWAIT));

	pipe_end.fd = run.input_fd;
	EXPECT_EQ(1, poll(&pipe_end, 1, 0));
	EXPECT_EXIT(128 + SIGQUIT, &run, run_finish(&run));
}

static void *poll_input(void *unused)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	while (!poll(&input, 1, 1))
		for (volatile int i = 0; i < 200000; i++)
			continue;
	return NULL;
}

SCENARIO(works_until_input)
{
	struct timespec second = { 1, 0 };
	pthread_t threads[2];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		MUST(!pthread_create(&threads[i], NULL, poll_input, NULL));
	puts("ready");
	MUST(!nanosleep(&second, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

TEST(a_stop_may_outlast_the_timeout)
{
	struct run run;
	int status;

	run_start(&run, (struct launch){ "works_until_input", "no-leak", .timeout_ms = 3000 });
	ASSERT_TRUE(run_read(&run, "ready"));
	for (int i = 0; i < 10; i++) {
		kill(run.pid, SIGSTOP);
		ASSERT_EQ(run.pid, waitpid(run.pid, &status, WUNTRACED));
		ASSERT_TRUE(WIFSTOPPED(status));
		if (i == 5)
			sleep(4);
		kill(run.pid, SIGCONT);
		ASSERT_EQ(run.pid, waitpid(run.pid, &status, WCONTINUED));
		usleep(20000);
	}
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_STREQ("", run.events);
}

SCENARIO(is_interrupted_from_its_terminal)
{
	sigset_t none;
	int terminal, status;
	char byte;
	pid_t pid;

	pid = forkpty(&terminal, NULL, NULL, NULL);
	MUST(pid >= 0);
	if (!pid) {
		block(SIGINT);
		handle(SIGINT, 0);
		sigemptyset(&none);
		MUST(write(STDOUT_FILENO, "x", 1) == 1);
		sigsuspend(&none);
		_exit(last.si_code == SI_KERNEL ? 42 : 1);
	}
	MUST(read(terminal, &byte, 1) == 1 && write(terminal, "\003", 1) == 1);
	MUST(waitpid(pid, &status, 0) == pid);
	printf("%d\n", WEXITSTATUS(status));
	MUST(WEXITSTATUS(status) == 42);
}
SAME_AS_PLAIN(is_interrupted_from_its_terminal)

TEST_HARNESS_MAIN
