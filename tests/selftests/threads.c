// SPDX-License-Identifier: GPL-2.0
/* Threads under MVX, with an unmodified libc. */

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "scenario.h"

#define THREADS 4

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile unsigned long shared;

static void in_threads(void *(*work)(void *))
{
	pthread_t threads[THREADS];
	long index[THREADS];

	for (int i = 0; i < THREADS; i++) {
		index[i] = i;
		MUST(!pthread_create(&threads[i], NULL, work, &index[i]));
	}
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_join(threads[i], NULL));
}

static void *race(void *index)
{
	int null = open("/dev/null", O_WRONLY), tid = gettid();

	for (int round = 0; round < 40; round++) {
		for (int i = 0; i < 20000; i++)
			shared = shared * 31 + *(long *)index;
		dprintf(null, "%lu %d", shared, tid);
	}
	return NULL;
}

/* The values depend on the schedule, and each is compared as it is written. */
SCENARIO(races)
{
	in_threads(race);
}
SAME_AS_PLAIN(races)

static void *go_in_order(void *index)
{
	for (int round = 0; round < 15; round++) {
		MUST(!pthread_mutex_lock(&lock));
		while (shared % THREADS != *(unsigned long *)index)
			pthread_cond_wait(&changed, &lock);
		printf("%ld\n", *(long *)index);
		shared++;
		pthread_cond_broadcast(&changed);
		MUST(!pthread_mutex_unlock(&lock));
	}
	return NULL;
}

SCENARIO(uses_locks)
{
	in_threads(go_in_order);
}
SAME_AS_PLAIN(uses_locks)

static sem_t done[THREADS];

/* As under an interpreter's lock, which each thread takes with a deadline. */
static void step(void)
{
	struct timespec deadline;

	do {
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec++;
	} while (pthread_mutex_timedlock(&lock, &deadline));
	shared++;
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	MUST(!pthread_mutex_unlock(&lock));
}

static void *finish_in_order(void *index)
{
	usleep(1000 * *(long *)index);
	for (int i = 0; i < 20; i++)
		step();
	sem_post(&done[*(long *)index]);
	for (int i = 0; i < 20; i++)
		step();
	return NULL;
}

/* The order of a set that is hashed by address is the leader's in one variant alone. */
static void wait_in_own_order(void)
{
	pthread_t threads[THREADS];
	long index[THREADS];

	for (int i = 0; i < THREADS; i++) {
		index[i] = i;
		MUST(!sem_init(&done[i], 0, 0));
		MUST(!pthread_create(&threads[i], NULL, finish_in_order, &index[i]));
	}
	for (int i = 0; i < THREADS; i++) {
		MUST(!sem_wait(&done[leads() ? i : THREADS - 1 - i]));
		step();
	}
	puts("all posted");
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_join(threads[leads() ? THREADS - 1 - i : i], NULL));
}

SCENARIO(waits_in_another_order)
{
	for (int round = 0; round < 3; round++)
		wait_in_own_order();
	printf("%lu\n", shared);
}
SAME_AS_PLAIN(waits_in_another_order)

static void *do_nothing(void *unused)
{
	return NULL;
}

SCENARIO(waits_for_ever_in_the_follower)
{
	pthread_t thread;

	MUST(!sem_init(done, 0, leads()) && !pthread_create(&thread, NULL, do_nothing, NULL));
	sem_wait(done);
	puts("effect");
}

TEST(a_wait_that_nothing_can_end_diverges)
{
	expect_divergence(_metadata, "waits_for_ever_in_the_follower", "futex");
}

static void *find_own_stack(void *unused)
{
	pthread_attr_t attributes;
	size_t size;
	char *stack;

	MUST(!pthread_getattr_np(pthread_self(), &attributes));
	pthread_attr_getstack(&attributes, (void **)&stack, &size);
	MUST(stack < (char *)&size && (char *)&size < stack + size);
	return NULL;
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	int lines = 0, c;

	MUST(maps);
	while ((c = fgetc(maps)) != EOF)
		lines += c == '\n';
	fclose(maps);
	return lines;
}

SCENARIO(comes_and_goes)
{
	int mappings;

	find_own_stack(NULL);
	in_threads(find_own_stack);
	mappings = count_mappings();
	for (int i = 0; i < 15; i++)
		in_threads(find_own_stack);
	/* Each malloc arena has two, and 60 windows would have 60 or more. */
	MUST(count_mappings() < mappings + 4 * THREADS);
}
SAME_AS_PLAIN(comes_and_goes)

static sem_t started;

static void *rest(void *unused)
{
	sem_post(&started);
	while (pause())
		continue;
	return NULL;
}

static pthread_t start_resting(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, rest, NULL) && !sem_wait(&started));
	return thread;
}

/* Both work by signals that libc sends to each thread. */
SCENARIO(cancels_and_changes_user)
{
	pthread_t thread = start_resting();
	void *result;

	MUST(!setuid(NOBODY));
	MUST(!pthread_cancel(thread) && !pthread_join(thread, &result));
	MUST(result == PTHREAD_CANCELED);
}
SAME_AS_PLAIN(cancels_and_changes_user)

static void *fork_then_exec(void *unused)
{
	int status;

	if (!fork())
		_exit(3);
	wait(&status);
	printf("%d\n", WEXITSTATUS(status));
	execlp("echo", "echo", "replaced", NULL);
	_exit(1);
}

SCENARIO(execs_from_a_thread)
{
	pthread_t thread;

	start_resting();
	MUST(!pthread_create(&thread, NULL, fork_then_exec, NULL));
	pause();
}
SAME_AS_PLAIN(execs_from_a_thread)

static void *outlive(void *first)
{
	MUST(!pthread_join(*(pthread_t *)first, NULL));
	puts("last");
	return NULL;
}

SCENARIO(ends_its_first_thread)
{
	static pthread_t first, second;

	first = pthread_self();
	MUST(!pthread_create(&second, NULL, outlive, &first));
	syscall(SYS_exit, 0);
}
SAME_AS_PLAIN(ends_its_first_thread)

SCENARIO(exits_with_threads_asleep)
{
	for (int i = 0; i < THREADS; i++)
		start_resting();
}
SAME_AS_PLAIN(exits_with_threads_asleep)

static char *message;

static void *swap_message(void *unused)
{
	/* Only the leader's memory is changed, as by an attacker. */
	while (!shared) {
		sched_yield();
		if (leads())
			memset(message, 'X', 4096);
	}
	return NULL;
}

/* The thread scribbles on the buffer while the write waits, for a peer or a reader. */
SCENARIO(changes_a_buffer_during_the_call)
{
	char seen[4096];
	pthread_t thread;
	int ends[2];

	message = malloc(4096);
	MUST(message && !pipe(ends) && fcntl(ends[1], F_SETPIPE_SZ, 4096) == 4096);
	MUST(write(ends[1], memset(seen, 'a', 4096), 4096) == 4096);
	MUST(!pthread_create(&thread, NULL, swap_message, NULL));
	if (!fork()) {
		sleep(1);
		MUST(read(ends[0], seen, 4096) == 4096 && read(ends[0], seen, 4096) == 4096);
		printf("%c\n", seen[0]);
		_exit(0);
	}
	MUST(write(ends[1], memset(message, 'a', 4096), 4096) == 4096);
	shared = 1;
	wait(NULL);
}

TEST(what_was_compared_is_what_runs)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "changes_a_buffer_during_the_call", NULL));
	EXPECT_STREQ("X\n", run.output);
	EXPECT_EXIT(0, &run, run_scenario(&run, "changes_a_buffer_during_the_call", "no-leak"));
	EXPECT_STREQ("a\n", run.output);
}

static void *change_directory(void *unused)
{
	while (!shared)
		sched_yield();
	MUST(!chdir(leads() ? "/tmp/theirs" : "/tmp/ours"));
	return NULL;
}

/* The thread gets its turn while the unlink waits, and only then diverges. */
SCENARIO(is_redirected_during_a_call)
{
	pthread_t thread;
	bool plain;

	MUST(!chdir("/tmp/ours") && !pthread_create(&thread, NULL, change_directory, NULL));
	plain = !strcmp(read_file("/proc/self/popcorn/mode"), "off\n");
	usleep(100000);
	shared = 1;
	/* A plain unlink does not wait, so the attacker must win a race. */
	if (plain)
		pthread_join(thread, NULL);
	unlink("file");
	if (!plain)
		pause();
}

TEST(another_thread_cannot_redirect_an_agreed_call)
{
	struct run run;

	mkdir("/tmp/ours", 0755);
	mkdir("/tmp/theirs", 0755);
	ASSERT_EQ(0, write_file("/tmp/theirs/file", ""));
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
		    run_scenario(&run, "is_redirected_during_a_call", "no-leak"));
	EXPECT_EQ(0, access("/tmp/theirs/file", F_OK));
	EXPECT_EXIT(0, &run, run_scenario(&run, "is_redirected_during_a_call", NULL));
	EXPECT_EQ(-1, access("/tmp/theirs/file", F_OK));
}

#define FIFO "/tmp/sibling"
#define CLOSES 100

static void *open_fifo(void *entered)
{
	*(volatile int *)entered = 1;
	MUST(open(FIFO, O_WRONLY) >= 0);
	return NULL;
}

/* The sibling has the turn until it is in its open(), where it sleeps. */
static void close_beside(bool in_thread)
{
	int *entered = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int fds[CLOSES];
	pthread_t thread;

	/* No call of the sibling's could be about a file that was opened after it. */
	for (int i = 0; i < CLOSES; i++)
		fds[i] = open("/etc/passwd", O_RDONLY);
	unlink(FIFO);
	MUST(entered != MAP_FAILED && !mkfifo(FIFO, 0600));
	if (in_thread) {
		MUST(!pthread_create(&thread, NULL, open_fifo, entered));
	} else if (!fork()) {
		open_fifo(entered);
		_exit(0);
	}
	while (!*(volatile int *)entered)
		getppid();
	for (int i = 0; i < CLOSES; i++)
		MUST(!close(fds[i]));
	MUST(open(FIFO, O_RDONLY) >= 0);
	MUST(in_thread ? !pthread_join(thread, NULL) : wait(NULL) > 0);
	puts("done");
	getchar();
}

SCENARIO(closes_beside_a_thread)
{
	close_beside(true);
}

SCENARIO(closes_beside_a_process)
{
	close_beside(false);
}

static long waits_of(const char *scenario)
{
	const char *line;
	struct run run;
	long waits;

	run_start(&run, (struct launch){ .scenario = scenario, .policy = "no-leak" });
	MUST(run_read(&run, "done"));
	line = strstr(read_file(proc_path(run.pid, "popcorn/status")), "waits:");
	MUST(line);
	waits = strtol(line + strlen("waits:"), NULL, 10);
	MUST(!run_finish(&run));
	return waits;
}

TEST(a_close_waits_only_for_a_sibling_with_the_same_descriptors)
{
	EXPECT_LE(CLOSES, waits_of("closes_beside_a_thread"));
	EXPECT_GT(CLOSES / 2, waits_of("closes_beside_a_process"));
}

/* Under no-exec the open() does not wait, and nothing says that it will sleep. */
TEST(a_call_that_sleeps_unexpectedly_passes_the_turn_on)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "closes_beside_a_thread", "no-exec"));
	EXPECT_STREQ("done\n", run.output);
}

static pthread_mutex_t *robust;

static void *die_with_lock(void *unused)
{
	MUST(!pthread_mutex_lock(robust));
	return NULL;
}

static void recover(void)
{
	MUST(pthread_mutex_lock(robust) == EOWNERDEAD && !pthread_mutex_consistent(robust));
	MUST(!pthread_mutex_unlock(robust));
}

SCENARIO(recovers_a_robust_mutex)
{
	pthread_mutexattr_t attributes;
	pthread_t thread;
	int ends[2];
	char byte;

	robust = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	MUST(!pthread_mutex_init(robust, &attributes) && !pipe(ends));
	MUST(!pthread_create(&thread, NULL, die_with_lock, NULL) && !pthread_join(thread, NULL));
	recover();

	/* Now it is a process, which is killed while this one waits. */
	if (!fork()) {
		die_with_lock(NULL);
		MUST(write(ends[1], "", 1) == 1);
		ualarm(50000, 0);
		pause();
	}
	MUST(read(ends[0], &byte, 1) == 1);
	recover();
	wait(NULL);
}
SAME_AS_PLAIN(recovers_a_robust_mutex)

static void *serve_pipe(void *fd)
{
	usleep(50000);
	MUST(write(*(int *)fd, "late", 4) == 4);
	return NULL;
}

SCENARIO(splices_from_another_thread)
{
	int file = open("/tmp", O_TMPFILE | O_RDWR, 0600), ends[2];
	loff_t position = 10;
	pthread_t thread;

	MUST(!pipe(ends) && !pthread_create(&thread, NULL, serve_pipe, &ends[1]));
	MUST(splice(ends[0], NULL, file, &position, 100, 0) == 4 && position == 14);
	MUST(splice(ends[0], NULL, file, &position, 100, SPLICE_F_NONBLOCK) < 0 && errno == EAGAIN);
}
SAME_AS_PLAIN(splices_from_another_thread)

static int epoll_fd;
static uint32_t wanted[] = { EPOLLIN, EPOLLOUT };

static void *reuse_a_descriptor(void *unused)
{
	for (int i = 0; i < 60; i++) {
		struct epoll_event event = { wanted[i % 2], { .ptr = &wanted[i % 2] } };
		int fd = eventfd(1, 0);

		MUST(!epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event));
		sched_yield();
		MUST(!epoll_ctl(epoll_fd, EPOLL_CTL_DEL, fd, NULL) && !close(fd));
	}
	shared = 1;
	return NULL;
}

SCENARIO(gets_an_event_of_a_removed_descriptor)
{
	struct epoll_event event;
	pthread_t thread;

	epoll_fd = epoll_create1(0);
	MUST(!pthread_create(&thread, NULL, reuse_a_descriptor, NULL));
	while (!shared)
		if (epoll_wait(epoll_fd, &event, 1, 10) == 1)
			MUST(event.data.ptr == &wanted[event.events == EPOLLOUT]);
}
SAME_AS_PLAIN(gets_an_event_of_a_removed_descriptor)

static void *set_flag(void *unused)
{
	usleep(100000);
	shared = 1;
	return NULL;
}

SCENARIO(spins_for_a_thread)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, set_flag, NULL));
	while (!shared)
		continue;
}
SAME_AS_PLAIN(spins_for_a_thread)

SCENARIO(hangs_in_one_variant)
{
	puts("ready");
	while (leads() == !strcmp(setting("HANG_IN"), "leader"))
		continue;
	puts("effect");
}

TEST(a_variant_that_makes_no_call_times_out)
{
	static const char *const roles[] = { "leader", "follower" };
	struct run run;

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		setenv("HANG_IN", roles[i], 1);
		run_start(&run, (struct launch){ "hangs_in_one_variant", "no-leak", .timeout_ms = 3000 });
		EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_finish(&run));
		EXPECT_STREQ("ready\n", run.output);
		EXPECT_TEXT("made no call within the timeout", run.events);
		EXPECT_TEXT("\"write\"", run.events);
	}
}

TEST_HARNESS_MAIN
