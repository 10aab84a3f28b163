// SPDX-License-Identifier: GPL-2.0
/*
 * Computes without making calls, and then prints a line.
 *
 * computer until handler|thread done|count
 *	Counts until one of those sets a flag. Prints "done", or the count.
 * computer for MS alone|handler|thread [ISA FACTOR]
 *	Takes about MS milliseconds of the leader's time, while one of those may be waiting to
 *	run. Says "computing", and then whether the result is right. The variant of ISA does it
 *	FACTOR times over.
 * computer astray ISA idle|busy
 *	The variant of ISA never comes out of a loop. Any other prints "secret".
 */

#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifdef __aarch64__
#define THIS_ISA "arm64"
#else
#define THIS_ISA "x86-64"
#endif

#define DELAY_US 50000
#define SAMPLE_MS 20
#define SAMPLES 4

static atomic_bool flag;

static void on_alarm(int number)
{
	flag = true;
}

static void *set_flag_later(void *unused)
{
	usleep(DELAY_US);
	flag = true;
	return NULL;
}

static void have_flag_set(const char *by)
{
	pthread_t thread;

	if (!strcmp(by, "handler")) {
		signal(SIGALRM, on_alarm);
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = DELAY_US }, NULL);
	} else if (strcmp(by, "thread") != 0) {
		flag = true;
	} else if (pthread_create(&thread, NULL, set_flag_later, NULL)) {
		errx(1, "no thread");
	}
}

static uint64_t count_until_flag(void)
{
	volatile uint64_t count = 0;

	while (!flag)
		count++;
	return count;
}

/* Its progress is in registers alone, so that its memory looks like an idle loop's. */
static bool adds_up(uint64_t terms)
{
	uint64_t sum = 0;

	for (uint64_t term = 0; term < terms; term++) {
		sum += 2 * term + 1;
		__asm__ volatile("" : "+r"(sum));
	}
	return sum == terms * terms;
}

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Both variants read the leader's clock, so they come to the same number. */
static uint64_t sample_speed(void)
{
	for (uint64_t terms = 1 << 20;; terms *= 2) {
		long start = cpu_ms(), spent;

		adds_up(terms);
		spent = cpu_ms() - start;
		if (spent >= SAMPLE_MS)
			return terms / spent;
	}
}

/* The best of several, since a busy host only ever makes a sample slower. */
static uint64_t terms_per_ms(void)
{
	uint64_t best = 0;

	for (int i = 0; i < SAMPLES; i++) {
		uint64_t speed = sample_speed();

		if (speed > best)
			best = speed;
	}
	return best;
}

static void compute_for(long ms, const char *waiting, long times)
{
	uint64_t terms = ms * terms_per_ms();
	bool right = true;

	puts("computing");
	fflush(stdout);
	have_flag_set(waiting);
	while (times--)
		right &= adds_up(terms);
	while (!flag)
		usleep(DELAY_US);
	puts(right ? "right" : "wrong");
}

static void go_astray(const char *isa, const char *how)
{
	puts("ready");
	fflush(stdout);
	if (strcmp(isa, THIS_ISA) != 0)
		puts("secret");
	else if (!strcmp(how, "busy"))
		count_until_flag();
	else
		while (!flag)
			continue;
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "until")) {
		uint64_t count;

		have_flag_set(argv[2]);
		count = count_until_flag();
		if (!strcmp(argv[3], "count"))
			printf("%lu\n", count);
		else
			puts("done");
	} else if ((argc == 4 || argc == 6) && !strcmp(argv[1], "for")) {
		bool slower = argc == 6 && !strcmp(argv[4], THIS_ISA);

		compute_for(strtol(argv[2], NULL, 10), argv[3],
			    slower ? strtol(argv[5], NULL, 10) : 1);
	} else if (argc == 4 && !strcmp(argv[1], "astray")) {
		go_astray(argv[2], argv[3]);
	} else {
		errx(2, "unknown command");
	}
	return 0;
}
