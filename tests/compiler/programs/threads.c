// SPDX-License-Identifier: GPL-2.0
#include "check.h"
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <threads.h>

#define THREADS 6
#define ROUNDS 3000

static _Thread_local long own = 7;
static _Thread_local _Alignas(128) char own_buffer[5000];
static _Thread_local const char *own_text = "text";
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_key_t key;
static atomic_long atomic_total, destroyed;
static long locked_total, turn;
static sem_t ready;

static void destroy(void *value)
{
	destroyed += (long)value;
}

static void *count(void *arg)
{
	long id = (long)arg;

	CHECK(own == 7 && !own_buffer[4999] && !strcmp(own_text, "text"));
	CHECK(OPAQUE((uintptr_t)own_buffer) % 128 == 0);
	own_buffer[4999] = 1;
	pthread_setspecific(key, (void *)1);
	errno = id;
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < ROUNDS; i++) {
		own += id;
		atomic_total++;
		pthread_mutex_lock(&lock);
		locked_total++;
		pthread_mutex_unlock(&lock);
	}
	CHECK(errno == id);

	pthread_mutex_lock(&lock);
	while (turn != id)
		pthread_cond_wait(&changed, &lock);
	printf("thread %ld: %ld\n", turn++, own);
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	if (id % 2)
		pthread_exit((void *)own);
	return (void *)own;
}

static void counting(void)
{
	pthread_t threads[THREADS];
	void *result;

	pthread_barrier_init(&barrier, NULL, THREADS);
	pthread_key_create(&key, destroy);
	for (long i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, count, (void *)i));
	for (long i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], &result) && (long)result == 7 + i * ROUNDS);
	CHECK(atomic_total == THREADS * ROUNDS && locked_total == THREADS * ROUNDS);
	CHECK(own == 7 && destroyed == THREADS);
}

static void *blocked(void *ends)
{
	char byte;

	pthread_cleanup_push(destroy, (void *)100);
	sem_post(&ready);
	CHECK(read(*(int *)ends, &byte, 1) == -2);
	pthread_cleanup_pop(0);
	return NULL;
}

static void *waiting(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_cleanup_push((void (*)(void *))pthread_mutex_unlock, &lock);
	sem_post(&ready);
	while (turn)
		pthread_cond_wait(&changed, &lock);
	pthread_cleanup_pop(1);
	return NULL;
}

static void *spinning(void *unused)
{
	sem_post(&ready);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	for (;;)
		atomic_total++;
}

static void cancel(void *(*function)(void *), void *arg, int delay)
{
	pthread_t thread;
	void *result;

	CHECK(!pthread_create(&thread, NULL, function, arg));
	sem_wait(&ready);
	usleep(delay);
	CHECK(!pthread_cancel(thread));
	CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
}

static void cancellation(void)
{
	int ends[2];

	CHECK(!pipe(ends));
	destroyed = 0;
	for (int delay = 0; delay < 2000; delay += 200) {
		cancel(blocked, ends, delay);
		cancel(waiting, NULL, delay);
		cancel(spinning, NULL, delay);
	}
	CHECK(destroyed == 1000 && !pthread_mutex_trylock(&lock));
}

static void *post(void *unused)
{
	sem_post(&ready);
	return NULL;
}

static int mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int lines = 0;

	for (int c; (c = getc(maps)) != EOF;)
		lines += c == '\n';
	fclose(maps);
	return lines;
}

static void nothing_leaks(void)
{
	int before = mappings();
	pthread_attr_t detached;
	pthread_t thread;

	pthread_attr_init(&detached);
	pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
	for (int i = 0; i < 100; i++) {
		CHECK(!pthread_create(&thread, &detached, post, NULL));
		sem_wait(&ready);
		CHECK(!pthread_create(&thread, NULL, post, NULL) && !pthread_join(thread, NULL));
		sem_wait(&ready);
	}
	for (int waited = 0; mappings() > before + 20; waited++) {
		CHECK(waited < 1000);
		usleep(10000);
	}
}

static void *on_given_stack(void *stack)
{
	char local;

	point();
	return (void *)(long)(OPAQUE((uintptr_t)&local) - (uintptr_t)stack < 1 << 18);
}

static int large_frame(void *unused)
{
	volatile char array[4 << 20];

	array[0] = 5;
	point();
	return array[0];
}

static void stacks(void)
{
	void *stack = aligned_alloc(4096, 1 << 18), *result;
	pthread_attr_t attributes;
	pthread_t thread;
	thrd_t c11;
	int status;

	pthread_attr_init(&attributes);
	CHECK(!pthread_attr_setstack(&attributes, stack, 1 << 18));
	CHECK(!pthread_create(&thread, &attributes, on_given_stack, stack));
	CHECK(!pthread_join(thread, &result) && result);
	CHECK(thrd_create(&c11, large_frame, NULL) == thrd_success);
	CHECK(thrd_join(c11, &status) == thrd_success && status == 5);
}

static void on_signal(int sig)
{
	own = -1;
}

static void *until_signalled(void *unused)
{
	sem_post(&ready);
	while (*(volatile long *)&own == 7)
		usleep(100);
	return NULL;
}

/* setuid() runs a handler in every thread. */
static void signals(void)
{
	pthread_t thread;

	signal(SIGUSR1, on_signal);
	CHECK(!pthread_create(&thread, NULL, until_signalled, NULL));
	sem_wait(&ready);
	CHECK(!setuid(getuid()));
	CHECK(!pthread_kill(thread, SIGUSR1) && !pthread_join(thread, NULL) && own == 7);
}

static void *outlive(void *main_thread)
{
	CHECK(!pthread_join(*(pthread_t *)main_thread, NULL));
	puts("outlived main");
	return NULL;
}

int main(void)
{
	static pthread_t self, last;

	sem_init(&ready, 0, 0);
	counting();
	cancellation();
	nothing_leaks();
	stacks();
	signals();
	self = pthread_self();
	CHECK(!pthread_create(&last, NULL, outlive, &self));
	pthread_exit(NULL);
}
