// SPDX-License-Identifier: GPL-2.0
/*
 * ledger FILE WORKERS: processes move amounts between the accounts in a shared mapping of FILE,
 * under a robust mutex in a System V segment, and print the numbers of some transfers. One that
 * is killed is replaced. With no workers, it checks the file and prints the last number.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define ACCOUNTS 2000

#define NEED(condition)				\
	do {					\
		if (!(condition))		\
			err(2, #condition);	\
	} while (0)

/* While @open is set, @from and @to may be half changed, and @before has what they were. */
static volatile struct {
	long number, open, from, to, before[2];
	long accounts[ACCOUNTS];
} *book;

static pthread_mutex_t *mutex;

static void repair_and_check(void)
{
	long sum = 0;

	if (book->open) {
		book->accounts[book->from] = book->before[0];
		book->accounts[book->to] = book->before[1];
		book->open = 0;
	}
	for (int i = 0; i < ACCOUNTS; i++)
		sum += book->accounts[i];
	if (sum)
		errx(3, "the accounts add up to %ld", sum);
}

static long transfer(unsigned int *seed)
{
	book->from = rand_r(seed) % ACCOUNTS;
	book->to = rand_r(seed) % ACCOUNTS;
	book->before[0] = book->accounts[book->from];
	book->before[1] = book->accounts[book->to];
	book->open = 1;
	book->accounts[book->from] -= book->number;
	if (rand_r(seed) % 4 == 0)
		sched_yield();
	book->accounts[book->to] += book->number;
	book->open = 0;
	return ++book->number;
}

static void *work(void *unused)
{
	for (unsigned int seed = gettid(); ; ) {
		int error = pthread_mutex_lock(mutex);
		long number;

		NEED(!error || (error == EOWNERDEAD && !pthread_mutex_consistent(mutex)));
		repair_and_check();
		number = transfer(&seed);
		NEED(!pthread_mutex_unlock(mutex));
		if (number % 8 == 0)
			dprintf(STDOUT_FILENO, "%ld\n", number);
		if (rand_r(&seed) % 4 == 0)
			usleep(rand_r(&seed) % 10000);
	}
	return NULL;
}

static void start_worker(int index)
{
	pid_t pid = fork();
	pthread_t thread;

	NEED(pid >= 0);
	if (pid)
		return;
	if (index % 2)
		NEED(!pthread_create(&thread, NULL, work, NULL));
	work(NULL);
}

static void make_mutex(void)
{
	int id = shmget(IPC_PRIVATE, sizeof(*mutex), 0600);
	pthread_mutexattr_t attributes;

	mutex = shmat(id, NULL, 0);
	NEED(mutex != MAP_FAILED && !shmctl(id, IPC_RMID, NULL));
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	NEED(!pthread_mutex_init(mutex, &attributes));
}

int main(int argc, char **argv)
{
	int fd, status, workers;

	if (argc != 3)
		errx(2, "usage: ledger FILE WORKERS");
	workers = atoi(argv[2]);
	fd = open(argv[1], O_RDWR | O_CREAT, 0644);
	NEED(fd >= 0 && !ftruncate(fd, sizeof(*book)));
	book = mmap(NULL, sizeof(*book), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	NEED(book != MAP_FAILED);
	repair_and_check();
	dprintf(STDOUT_FILENO, "%ld\n", book->number);

	make_mutex();
	for (int i = 0; i < workers; i++)
		start_worker(i);
	for (int i = 0; wait(&status) > 0; i++) {
		if (WIFEXITED(status))
			kill(0, SIGKILL);
		start_worker(i);
	}
	return 0;
}
