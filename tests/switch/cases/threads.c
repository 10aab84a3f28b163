// SPDX-License-Identifier: GPL-2.0
/* Threads on both nodes at once. */
#include "cases.h"

#define THREADS 4
#define ROUNDS 300

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all_placed;
static atomic_long atomic_count;
static volatile long locked_count, turn;
static __thread long own;

/* Every other thread starts away. */
static void take_place(long number)
{
	own = number;
	if (number % 2)
		go_away();
	else
		go_home();
	pthread_barrier_wait(&all_placed);
}

static void run_threads(void *(*function)(void *), long count)
{
	pthread_t threads[THREADS];
	void *result;

	CHECK(!pthread_barrier_init(&all_placed, NULL, count));
	for (long i = 0; i < count; i++) {
		hop();
		CHECK(!pthread_create(&threads[i], NULL, function, (void *)i));
	}
	for (long i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], &result) && result == (void *)i);
}

static void *add(void *number)
{
	take_place((long)number);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 50; i++)
			atomic_fetch_add(&atomic_count, 1);
		pthread_mutex_lock(&mutex);
		long before = locked_count;

		if (round % 50 == 0)
			hop();
		locked_count = before + 1;
		pthread_mutex_unlock(&mutex);
	}
	return (void *)own;
}

CASE(mutexes_and_atomics)
{
	run_threads(add, THREADS);
	CHECK(atomic_count == THREADS * ROUNDS * 50L && locked_count == (long)THREADS * ROUNDS);
}

static void *take_turns(void *number)
{
	take_place((long)number);
	for (int round = 0; round < 10; round++) {
		pthread_mutex_lock(&mutex);
		while (turn % THREADS != own)
			pthread_cond_wait(&changed, &mutex);
		turn++;
		pthread_cond_broadcast(&changed);
		pthread_mutex_unlock(&mutex);
	}
	return number;
}

CASE(condition_variables)
{
	run_threads(take_turns, THREADS);
	CHECK(turn == THREADS * 10L);
}

static struct {
	_Alignas(PAGE) atomic_long value;
} flags[2], arrived[2];
static long saw[2][40];

/* Both nodes have a read copy of both flags, and each writes one at the same time. */
static void *store_then_load(void *number)
{
	take_place((long)number);
	for (long round = 1; round < 40; round++) {
		arrived[own].value = round;
		while (arrived[!own].value < round || flags[!own].value < round - 1)
			sched_yield();
		flags[own].value = round;
		saw[own][round] = flags[!own].value;
	}
	return number;
}

CASE(memory_is_sequentially_consistent)
{
	run_threads(store_then_load, 2);
	for (long round = 1; round < 40; round++)
		CHECK(saw[0][round] >= round || saw[1][round] >= round);
}

static volatile long neighbours[2];

/* Each node reads the page, and then both want to write it. */
static void *write_beside(void *number)
{
	take_place((long)number);
	for (long round = 0; round < 100; round++) {
		while (neighbours[!own] < round)
			sched_yield();
		CHECK(neighbours[own]++ == round);
	}
	return number;
}

CASE(neighbours_in_one_page_lose_no_write)
{
	run_threads(write_beside, 2);
	CHECK(neighbours[0] == 100 && neighbours[1] == 100);
}

static void note_cleanup(void *arg)
{
	turn++;
}

static void *sleep_away(void *arg)
{
	pthread_cleanup_push(note_cleanup, NULL);
	go_away();
	atomic_count++;
	pause();
	pthread_cleanup_pop(0);
	return NULL;
}

CASE(thread_is_cancelled_in_a_forwarded_call)
{
	pthread_t thread;
	void *result;

	CHECK(!pthread_create(&thread, NULL, sleep_away, NULL));
	while (!atomic_count)
		sleep_ms(10);
	sleep_ms(20);
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result));
	CHECK(result == PTHREAD_CANCELED && turn == 1);
}

static void *end_away(void *arg)
{
	go_away();
	atomic_count++;
	return NULL;
}

/* Their stacks and poll pages are unmapped from away, and the addresses used again. */
CASE(detached_threads_come_and_go)
{
	pthread_t thread;

	for (long round = 1; round <= 12; round++) {
		CHECK(!pthread_create(&thread, NULL, end_away, NULL) && !pthread_detach(thread));
		while (atomic_count < round)
			sleep_ms(2);
	}
}

static void *spin_away(void *arg)
{
	for (go_away();;)
		atomic_count++;
	return NULL;
}

CASE(fork_and_exit_with_a_thread_away)
{
	pthread_t thread;
	pid_t child;
	long before;

	CHECK(!pthread_create(&thread, NULL, spin_away, NULL));
	for (int round = 0; round < 3; round++) {
		before = atomic_count;
		while (atomic_count == before)
			sleep_ms(2);
		child = fork();
		if (!child)
			_exit(atomic_count <= before);
		CHECK(!wait_for(child));
	}
}
