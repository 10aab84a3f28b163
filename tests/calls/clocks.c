// SPDX-License-Identifier: GPL-2.0
/* Clocks, sleeps and timers. */
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/timex.h>

#include "check.h"
#include "kselftest_harness.h"

static long now(clockid_t clock)
{
	struct timespec time;

	OK(clock_gettime(clock, &time));
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

CASE(reading)
{
	long before = now(CLOCK_REALTIME) / 1000;
	struct timespec resolution;
	struct timeval time;

	OK(gettimeofday(&time, NULL));
	TRUE(time.tv_sec * 1000000 + time.tv_usec >= before);
	TRUE(time.tv_sec * 1000000 + time.tv_usec <= now(CLOCK_REALTIME) / 1000);
	OK(clock_getres(CLOCK_MONOTONIC, &resolution));
	TRUE(!resolution.tv_sec && resolution.tv_nsec);
	TRUE(now(CLOCK_PROCESS_CPUTIME_ID));
	FAILS(EINVAL, clock_gettime(99, &resolution));
}

/* The node's clock is set to what it already shows. */
CASE(setting)
{
	struct timex state = { .modes = ADJ_ESTERROR, .esterror = 1234 };
	struct timespec time;
	struct timeval old;

	OK(clock_gettime(CLOCK_REALTIME, &time));
	OK(clock_settime(CLOCK_REALTIME, &time));
	OK(gettimeofday(&old, NULL));
	OK(syscall(SYS_settimeofday, &old, NULL));
	old.tv_usec = -1;
	FAILS(EINVAL, syscall(SYS_settimeofday, &old, NULL));
	OK(syscall(SYS_adjtimex, &state));
	state = (struct timex){};
	OK(clock_adjtime(CLOCK_REALTIME, &state));
	TRUE(state.esterror == 1234 && state.time.tv_sec >= time.tv_sec);
}

CASE(sleeping)
{
	struct itimerval often = { { 0, 50000 }, { 0, 50000 } };
	struct timespec time = { 0, 20 * MS }, left = { 7, 7 };
	long start = now(CLOCK_MONOTONIC);

	OK(syscall(SYS_nanosleep, &time, &left));
	TRUE(now(CLOCK_MONOTONIC) - start >= 20 * MS && left.tv_sec == 7);

	catch_signal(SIGALRM);
	OK(setitimer(ITIMER_REAL, &often, NULL));
	time = (struct timespec){ 1000, 0 };
	FAILS(EINTR, syscall(SYS_nanosleep, &time, &left));
	TRUE(left.tv_sec > 900 && left.tv_sec < 1000);
	EQ(EINTR, clock_nanosleep(CLOCK_MONOTONIC, 0, &time, &time));
	TRUE(time.tv_sec > 900 && time.tv_sec < 1000);
	time.tv_sec = 1L << 32;
	EQ(EINTR, clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, &time));
	EQ(1L << 32, time.tv_sec);
	memset(&often, 0, sizeof(often));
	OK(getitimer(ITIMER_REAL, &often));
	EQ(50000, often.it_interval.tv_usec);
	OK(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
}

CASE(a_timer_gives_each_variant_its_own_pointer)
{
	struct itimerspec soon = { { 1000, 0 }, { 0, MS } }, state;
	struct sigevent event = { .sigev_signo = SIGRTMIN, .sigev_value.sival_ptr = &soon };
	sigset_t set = block(SIGRTMIN);
	siginfo_t info;
	timer_t timer;

	OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
	OK(timer_settime(timer, 0, &soon, NULL));
	EQ(SIGRTMIN, sigwaitinfo(&set, &info));
	TRUE(info.si_code == SI_TIMER && info.si_ptr == &soon);
	EQ(0, timer_getoverrun(timer));
	OK(timer_gettime(timer, &state));
	EQ(1000, state.it_interval.tv_sec);
	OK(timer_delete(timer));
	FAILS(EINVAL, timer_gettime(timer, &state));
}

CASE(timerfd)
{
	struct itimerspec soon = { { 1000, 0 }, { 0, MS } }, state;
	int fd = OK(timerfd_create(CLOCK_MONOTONIC, 0));
	uint64_t ticks;

	OK(timerfd_settime(fd, 0, &soon, NULL));
	EQ(sizeof(ticks), read(fd, &ticks, sizeof(ticks)));
	EQ(1, ticks);
	OK(timerfd_gettime(fd, &state));
	TRUE(state.it_value.tv_sec > 900);
}

TEST_HARNESS_MAIN
