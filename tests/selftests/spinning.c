// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that wait without sleeping make progress. The timeout is longer than a test may take,
 * so none of these loops may be taken for a computation.
 */

#include <setjmp.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "as_on_linux.h"

#define HANDOVERS 6

static atomic_int *turn;
static void (*while_waiting)(void);

static void take_turns(int me)
{
	for (int mine = me; mine < HANDOVERS; mine += 2) {
		if (while_waiting)
			while (*turn != mine)
				while_waiting();
		while (*turn != mine)
			continue;
		*turn = mine + 1;
	}
}

static void *take_odd_turns(void *unused)
{
	take_turns(1);
	return NULL;
}

static void threads_wait_by(void (*function)(void))
{
	static atomic_int word;
	pthread_t thread;

	word = 0;
	turn = &word;
	while_waiting = function;
	thread = start_thread(take_odd_turns, NULL);
	take_turns(0);
	join(thread);
	EQ(HANDOVERS, word);
}

static void processes_wait_by(void (*function)(void))
{
	pid_t child;

	turn = shared_page();
	while_waiting = function;
	child = OK(fork());
	take_turns(!child);
	if (!child)
		_exit(0);
	EQ(0, exit_code(child));
	EQ(HANDOVERS, *turn);
}

static void yield(void)
{
	OK(sched_yield());
}

AS_ON_LINUX(waits_by_yielding)
{
	threads_wait_by(yield);
	processes_wait_by(yield);
}

static clockid_t clock_to_read;

static long nanoseconds(void)
{
	struct timespec now;

	OK(clock_gettime(clock_to_read, &now));
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void read_the_clock(void)
{
	nanoseconds();
}

static void read_the_time_of_day(void)
{
	struct timeval now;

	OK(gettimeofday(&now, NULL));
	OK(time(NULL));
}

static const clockid_t clocks[] = {
	CLOCK_MONOTONIC, CLOCK_MONOTONIC_COARSE, CLOCK_REALTIME, CLOCK_REALTIME_COARSE,
	CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME, CLOCK_THREAD_CPUTIME_ID,
};

AS_ON_LINUX(waits_while_reading_a_clock)
{
	for (size_t i = 0; i < COUNT(clocks); i++) {
		clock_to_read = clocks[i];
		threads_wait_by(read_the_clock);
	}
	threads_wait_by(read_the_time_of_day);
}

static void *wait_for_a_deadline(void *unused)
{
	long end = nanoseconds() + 10 * MS;

	while (nanoseconds() < end)
		continue;
	return NULL;
}

AS_ON_LINUX(waits_for_a_clock)
{
	for (size_t i = 0; i < COUNT(clocks); i++) {
		pthread_t thread;

		clock_to_read = clocks[i];
		wait_for_a_deadline(NULL);
		thread = start_thread(wait_for_a_deadline, NULL);
		wait_for_a_deadline(NULL);
		join(thread);
	}
}

static void ask_for_an_id(void)
{
	TRUE(getpid() > 0);
}

static void ask_for_the_mask(void)
{
	sigset_t mask;

	OK(sigprocmask(SIG_BLOCK, NULL, &mask));
}

AS_ON_LINUX(waits_with_calls_that_are_not_compared)
{
	threads_wait_by(ask_for_an_id);
	threads_wait_by(ask_for_the_mask);
}

static void relax(void)
{
#ifdef __aarch64__
	__asm__ volatile("yield");
#else
	__asm__ volatile("pause");
#endif
}

AS_ON_LINUX(waits_for_a_thread_with_no_call)
{
	threads_wait_by(NULL);
	threads_wait_by(relax);
}

AS_ON_LINUX(waits_for_a_process_with_no_call)
{
	processes_wait_by(NULL);
}

static pthread_spinlock_t library_lock;
static atomic_int own_lock;
static int count;

static void lock(long kind)
{
	if (kind == 0)
		EQ(0, pthread_spin_lock(&library_lock));
	while (kind == 1 && atomic_exchange(&own_lock, 1))
		continue;
	while (kind == 2 && !atomic_compare_exchange_weak(&own_lock, &(int){ 0 }, 1))
		continue;
}

/* The holder sleeps, so the others find the lock taken. */
static void *count_under_the_lock(void *kind)
{
	for (int i = 0; i < 2; i++) {
		int before;

		lock((long)kind);
		before = count;
		usleep(1000);
		count = before + 1;
		if (kind)
			own_lock = 0;
		else
			EQ(0, pthread_spin_unlock(&library_lock));
	}
	return NULL;
}

AS_ON_LINUX(waits_for_a_spin_lock)
{
	EQ(0, pthread_spin_init(&library_lock, PTHREAD_PROCESS_PRIVATE));
	for (long kind = 0; kind < 3; kind++) {
		pthread_t second = start_thread(count_under_the_lock, (void *)kind);
		pthread_t third = start_thread(count_under_the_lock, (void *)kind);

		count_under_the_lock((void *)kind);
		join(second);
		join(third);
		EQ(6 * (kind + 1), count);
	}
}

static void signal_soon(int timer)
{
	OK(setitimer(timer, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL));
}

static void spin_until_caught(int times)
{
	while (*caught() < times)
		continue;
}

AS_ON_LINUX(waits_for_a_handler)
{
	pid_t parent = getpid();

	catch_signal(SIGALRM);
	signal_soon(ITIMER_REAL);
	spin_until_caught(1);

	catch_signal(SIGVTALRM);
	signal_soon(ITIMER_VIRTUAL);
	spin_until_caught(2);

	catch_signal(SIGUSR1);
	if (!OK(fork())) {
		usleep(20000);
		_exit(kill(parent, SIGUSR1));
	}
	spin_until_caught(3);

	clock_to_read = CLOCK_MONOTONIC_COARSE;
	signal_soon(ITIMER_REAL);
	while (*caught() < 4)
		read_the_clock();
	signal_soon(ITIMER_REAL);
	while (*caught() < 5)
		ask_for_an_id();
}

static sigjmp_buf way_out;

static void report_and_jump(int number)
{
	post(STDOUT_FILENO);
	siglongjmp(way_out, 1);
}

static void spin_for_ever(void)
{
	for (;;)
		__asm__ volatile("");
}

AS_ON_LINUX(leaves_an_endless_loop_from_a_handler)
{
	OK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = report_and_jump }, NULL));
	if (!sigsetjmp(way_out, 1)) {
		signal_soon(ITIMER_REAL);
		spin_for_ever();
	}
}

static void *spin_in_a_thread(void *endless)
{
	if (endless)
		spin_for_ever();
	spin_until_caught(1);
	return NULL;
}

AS_ON_LINUX(reaches_a_thread_that_spins)
{
	pthread_t thread = start_thread(spin_in_a_thread, NULL);

	catch_signal(SIGUSR1);
	usleep(10000);
	EQ(0, pthread_kill(thread, SIGUSR1));
	join(thread);

	/* A change of ids signals each thread and waits for it, and an exit ends them all. */
	start_thread(spin_in_a_thread, &thread);
	usleep(10000);
	OK(setgid(getgid()));
}

static pthread_mutex_t flag_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool flag;

static bool use_flag(bool by_mutex, bool raise)
{
	bool seen;

	EQ(0, by_mutex ? pthread_mutex_lock(&flag_mutex) : pthread_spin_lock(&library_lock));
	flag |= raise;
	seen = flag;
	EQ(0, by_mutex ? pthread_mutex_unlock(&flag_mutex) : pthread_spin_unlock(&library_lock));
	return seen;
}

static void *raise_flag_later(void *by_mutex)
{
	usleep(1000);
	use_flag(by_mutex, true);
	return NULL;
}

/* Each variant may be paused with the lock held or free, so there are enough rounds for both. */
AS_ON_LINUX(polls_a_flag_under_a_lock)
{
	EQ(0, pthread_spin_init(&library_lock, PTHREAD_PROCESS_PRIVATE));
	for (long round = 0; round < 12; round++) {
		pthread_t thread;

		flag = false;
		thread = start_thread(raise_flag_later, (void *)(round % 2));
		while (!use_flag(round % 2, false))
			continue;
		join(thread);
	}
}

static void read_the_coarse_clock_for_ever(void)
{
	clock_to_read = CLOCK_MONOTONIC_COARSE;
	for (;;)
		read_the_clock();
}

SCENARIO(leader_alone_reads_the_clock)
{
	if (leads())
		read_the_coarse_clock_for_ever();
	puts("effect");
}

/* Its ticks are records, and must not pass for progress. */
TEST(a_leader_that_only_reads_the_clock_is_caught)
{
	struct run run;

	run_start(&run, (struct launch){ "leader_alone_reads_the_clock", "no-leak", .timeout_ms = 2000 });
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_finish(&run));
	EXPECT_TEXT("made no call within the timeout", run.events);
}

AS_ON_LINUX(stops_a_process_that_spins)
{
	pid_t child;
	int status;

	turn = shared_page();
	child = OK(fork());
	while (!child && !*turn)
		continue;
	if (!child)
		_exit(0);
	usleep(1000);
	OK(kill(child, SIGSTOP));
	EQ(child, waitpid(child, &status, WUNTRACED));
	TRUE(WIFSTOPPED(status));
	*turn = 1;
	OK(kill(child, SIGCONT));
	EQ(0, exit_code(child));
}

TEST_HARNESS_MAIN
