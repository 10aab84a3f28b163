// SPDX-License-Identifier: GPL-2.0
/* Processes that share memory see it go through the same states in every variant. */

#include <semaphore.h>

#include "shared_memory.h"

#define WORKERS 3
#define ROUNDS 40

/* Its layout differs between the ISAs, and it holds addresses. */
struct board {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	sem_t done;
	struct board *self;
	volatile unsigned long hash;
	volatile long first, second;
};

static struct board *set_up(void *page, int protocol)
{
	struct board *board = memset(page, 0, sizeof(*board));
	pthread_mutexattr_t mutex;
	pthread_condattr_t condition;

	pthread_mutexattr_init(&mutex);
	pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&mutex, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setprotocol(&mutex, protocol);
	EQ(0, pthread_mutex_init(&board->mutex, &mutex));
	pthread_condattr_init(&condition);
	pthread_condattr_setpshared(&condition, PTHREAD_PROCESS_SHARED);
	EQ(0, pthread_cond_init(&board->changed, &condition));
	OK(sem_init(&board->done, 1, 0));
	board->self = board;
	return board;
}

/* The hash depends on the order of a race, and each write compares it. */
static void work(void *page)
{
	int null = OK(open("/dev/null", O_WRONLY));
	struct board *board = page;
	pid_t pid = getpid();

	for (int round = 0; round < ROUNDS; round++) {
		board->self->hash = board->hash * 31 + pid;
		EQ(0, pthread_mutex_lock(&board->mutex));
		board->first++;
		dprintf(null, "%lu", board->hash);
		board->second++;
		EQ(0, pthread_mutex_unlock(&board->mutex));
		if (round % 8 == 0)
			sched_yield();
	}
	OK(sem_post(&board->done));
}

static void race_with(void *page, int protocol)
{
	struct board *board = set_up(page, protocol);
	pid_t children[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		children[i] = start_child(work, board);
	for (int i = 0; i < WORKERS; i++)
		OK(sem_wait(&board->done));
	EQ(WORKERS * ROUNDS, board->first);
	EQ(WORKERS * ROUNDS, board->second);
	printf("%lu\n", board->hash);
	for (int i = 0; i < WORKERS; i++)
		EQ(0, exit_code(children[i]));
}

static void race(void *page)
{
	race_with(page, PTHREAD_PRIO_NONE);
}

AS_ON_LINUX(races_and_locks_in_each_kind)
{
	on_each_segment(race);
	race_with(shared_page(), PTHREAD_PRIO_INHERIT);
}

static void answer_each_turn(void *page)
{
	struct board *board = page;

	EQ(0, pthread_mutex_lock(&board->mutex));
	while (board->second < ROUNDS) {
		while (board->first == board->second)
			EQ(0, pthread_cond_wait(&board->changed, &board->mutex));
		board->second++;
		EQ(0, pthread_cond_signal(&board->changed));
	}
	EQ(0, pthread_mutex_unlock(&board->mutex));
}

AS_ON_LINUX(waits_for_a_condition)
{
	struct board *board = set_up(shared_page(), PTHREAD_PRIO_NONE);
	pid_t child = start_child(answer_each_turn, board);

	EQ(0, pthread_mutex_lock(&board->mutex));
	while (board->first < ROUNDS) {
		board->first++;
		EQ(0, pthread_cond_signal(&board->changed));
		while (board->first != board->second)
			EQ(0, pthread_cond_wait(&board->changed, &board->mutex));
	}
	EQ(0, pthread_mutex_unlock(&board->mutex));
	EQ(0, exit_code(child));
}

/* Each has memory of its own first, so that two tokens have to become one. */
static void open_by_name_and_count(void *unused)
{
	sem_t *lock = sem_open("/popcorn-lock", O_CREAT, 0600, 1);
	volatile long *own = shared_page(), *count, seen;

	TRUE(lock != SEM_FAILED);
	count = share(sized(shm_open("/popcorn-count", O_RDWR | O_CREAT, 0600), PAGE), PAGE);
	for (; *own < ROUNDS; ++*own) {
		OK(sem_wait(lock));
		seen = *count;
		sched_yield();
		*count = seen + 1;
		OK(sem_post(lock));
	}
}

AS_ON_LINUX(finds_others_by_name)
{
	pid_t children[WORKERS];
	long count;

	for (int i = 0; i < WORKERS; i++)
		children[i] = start_child(open_by_name_and_count, NULL);
	for (int i = 0; i < WORKERS; i++)
		EQ(0, exit_code(children[i]));
	EQ(sizeof(count), read(OK(shm_open("/popcorn-count", O_RDONLY, 0)), &count, sizeof(count)));
	EQ(WORKERS * ROUNDS, count);
	OK(shm_unlink("/popcorn-count"));
	OK(sem_unlink("/popcorn-lock"));
}

AS_ON_LINUX(keeps_addresses_while_nothing_maps_them)
{
	int fd = sized(shm_open("/popcorn-test", O_RDWR | O_CREAT | O_TRUNC, 0600), PAGE);
	void **page = share(fd, PAGE);

	*page = &fd;
	OK(munmap(page, PAGE));
	OK(close(fd));
	usleep(1000);
	page = share(OK(shm_open("/popcorn-test", O_RDWR, 0)), PAGE);
	TRUE(*page == &fd);
	OK(shm_unlink("/popcorn-test"));
}

AS_ON_LINUX(makes_room_for_a_mutex)
{
	int id = OK(shmget(IPC_PRIVATE, sizeof(struct board), 0600));

	race(attach(id, 0));
	OK(shmctl(id, IPC_RMID, NULL));
	race(share(OK(open("/dev/zero", O_RDWR)), sizeof(struct board)));
	race(share(sized(memfd_create("board", 0), sizeof(struct board)), sizeof(struct board)));
}

static int attachments(int id)
{
	struct shmid_ds status;

	OK(shmctl(id, IPC_STAT, &status));
	return status.shm_nattch;
}

AS_ON_LINUX(counts_attachments)
{
	int id = OK(shmget(IPC_PRIVATE, 2 * PAGE, 0600));
	char *first = attach(id, 0), *second = attach(id, SHM_RDONLY);
	pid_t child;

	first[PAGE] = 'x';
	EQ('x', second[PAGE]);
	FAILS(EACCES, mprotect(second, PAGE, READ_WRITE));
	child = OK(fork());
	if (!child)
		_exit(attachments(id));
	EQ(4, exit_code(child));
	EQ(2, attachments(id));

	FAILS(EINVAL, shmdt(first + PAGE));
	FAILS(EINVAL, shmat(id, first, 0));
	FAILS(EINVAL, shmat(id, first + 1, SHM_REMAP));
	OK(shmdt(first));
	OK(munmap(second, 2 * PAGE));
	EQ(0, attachments(id));
	TRUE(shmat(id, first + 1, SHM_RND) == first);
	EQ('x', first[PAGE]);

	OK(shmctl(id, IPC_RMID, NULL));
	EQ(1, attachments(id));
	OK(shmdt(first));
	FAILS(EINVAL, shmat(id, NULL, 0));
}

static void compute(long steps)
{
	for (volatile long left = steps; left; left--)
		continue;
}

/* It is between its two stores nearly all the time, and far behind in a follower. */
static void change_for_ever(void *page)
{
	struct board *board = page;

	for (;;) {
		EQ(0, pthread_mutex_lock(&board->mutex));
		for (int i = 0; i < 100; i++) {
			board->first++;
			compute(leads() ? 2000 : 6000);
			board->second++;
		}
		sched_yield();
		EQ(0, pthread_mutex_unlock(&board->mutex));
	}
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return NULL;
}

static void change_beside_a_thread(void *page)
{
	start_thread(sleep_for_ever, NULL);
	change_for_ever(page);
}

/* Another that shares nothing does the killing, so that it comes at any moment. */
static void signal_soon(pid_t victim, int number, int after_ms)
{
	pid_t killer = OK(fork());

	if (!killer) {
		usleep(after_ms * 1000);
		_exit(OK(kill(victim, number)));
	}
	EQ(0, exit_code(killer));
}

static void kill_in_the_middle(void (*victim)(void *), int signal, int after_ms)
{
	struct board *board = set_up(share(sized(memfd_create("board", 0), PAGE), PAGE),
				     PTHREAD_PRIO_NONE);
	pid_t child = start_child(victim, board);
	int err;

	while (!board->first)
		usleep(1000);
	signal_soon(child, signal, after_ms);
	err = pthread_mutex_lock(&board->mutex);
	TRUE(!err || err == EOWNERDEAD);
	printf("%d %ld %ld\n", err, board->first, board->second);
	EQ(128 + signal, exit_code(child));
	pthread_mutex_consistent(&board->mutex);
	EQ(0, pthread_mutex_unlock(&board->mutex));
}

AS_ON_LINUX(outlives_one_that_is_killed_in_a_change)
{
	static const int signals[] = { SIGKILL, SIGTERM, SIGQUIT };

	for (int i = 0; i < 6; i++) {
		kill_in_the_middle(change_for_ever, signals[i % 3], i / 2);
		kill_in_the_middle(change_beside_a_thread, signals[i % 3], i / 2);
	}
}

static void stop_in_the_middle(void (*victim)(void *))
{
	struct board *board = set_up(shared_page(), PTHREAD_PRIO_NONE);
	pid_t child = start_child(victim, board);
	long before;

	for (int ms = 0; ms < 4; ms++) {
		signal_soon(child, SIGSTOP, ms);
		EQ(child, waitpid(child, NULL, WUNTRACED));
		before = board->first;
		printf("%ld %ld\n", before, board->second);
		OK(kill(child, SIGCONT));
		while (board->first == before)
			usleep(1000);
	}
	OK(kill(child, SIGKILL));
	EQ(128 + SIGKILL, exit_code(child));
}

AS_ON_LINUX(is_not_held_up_by_one_that_is_stopped)
{
	stop_in_the_middle(change_for_ever);
	stop_in_the_middle(change_beside_a_thread);
}

static void touch_and_abort(void *page)
{
	*(volatile char *)page = 1;
	raise(SIGABRT);
	*(volatile char *)page = 2;
}

static void touch_and_kill_itself(void *page)
{
	*(volatile char *)page = 1;
	raise(SIGKILL);
	*(volatile char *)page = 2;
}

AS_ON_LINUX(dies_at_once_of_its_own_signal)
{
	volatile char *page = shared_page();

	EQ(128 + SIGABRT, exit_code(start_child(touch_and_abort, (void *)page)));
	EQ(1, *page);
	EQ(128 + SIGKILL, exit_code(start_child(touch_and_kill_itself, (void *)page)));
	EQ(1, *page);
}

static void touch_then_compute_for_ever(void *page)
{
	*(volatile char *)page = 1;
	compute(-1);
}

static void kill_without_another_call(int signal)
{
	pid_t child = start_child(touch_then_compute_for_ever, shared_page());

	usleep(50 * 1000);
	OK(kill(child, signal));
	EQ(128 + signal, exit_code(child));
}

AS_ON_LINUX(can_be_killed_without_another_call)
{
	kill_without_another_call(SIGKILL);
	kill_without_another_call(SIGQUIT);
}

static void compute_for_ever(void *unused)
{
	compute(-1);
}

/* If the two took turns, the first would keep the other from its next call. */
AS_ON_LINUX(runs_beside_one_that_does_not_touch_it)
{
	volatile long *count = shared_page();
	pid_t child;

	++*count;
	child = start_child(compute_for_ever, NULL);
	while (++*count < ROUNDS)
		sched_yield();
	OK(kill(child, SIGKILL));
	EQ(128 + SIGKILL, exit_code(child));
}

AS_ON_LINUX(needs_no_token_once_it_stops_touching)
{
	long before, after;

	*(volatile char *)shared_page() = 1;
	do {
		before = count_of("shared_calls");
		usleep(1000);
		after = count_of("shared_calls");
	} while (after != before);
	TRUE(after || !count_of("waits"));
}

TEST_HARNESS_MAIN
