/* SPDX-License-Identifier: GPL-2.0 */
/* Steps with signals that carry values. They stay blocked until a step takes them. */
#ifndef DIFFERENTIAL_SIGNALS_H
#define DIFFERENTIAL_SIGNALS_H

#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "record.h"

enum { OWN_SIGNAL, TIMER_SIGNAL, BATON_SIGNAL, SIGNALS };

static sigset_t signal_sets[SIGNALS];
static int signal_fds[SIGNALS];
static volatile int handled_code;
static volatile uint64_t handled_value;

static void on_signal(int number, siginfo_t *info, void *context)
{
	handled_code = info->si_code;
	handled_value = (uintptr_t)info->si_ptr;
}

static void make_signals(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };

	for (int which = 0; which < SIGNALS; which++) {
		sigemptyset(&signal_sets[which]);
		sigaddset(&signal_sets[which], SIGRTMIN + which);
		NEED(!sigaction(SIGRTMIN + which, &action, NULL));
		NEED(!sigprocmask(SIG_BLOCK, &signal_sets[which], NULL));
		signal_fds[which] = signalfd(-1, &signal_sets[which],
					     which == OWN_SIGNAL ? SFD_NONBLOCK : 0);
		NEED(signal_fds[which] >= 0);
	}
}

static void queue_signal(pid_t pid, int which)
{
	union sigval value = { .sival_ptr = (void *)roll_cookie() };

	NEED(!sigqueue(pid, SIGRTMIN + which, value));
}

static void note_signal(int code, uint64_t value)
{
	note("si_code", code);
	note_cookie(value);
}

/* Waits for any but OWN_SIGNAL, which may not have been sent. Returns whether one came. */
static bool take_signal(int which)
{
	static const struct timespec no_time;
	const struct timespec *limit = which == OWN_SIGNAL ? &no_time : NULL;
	struct signalfd_siginfo record;
	siginfo_t info;
	sigset_t mask;

	switch (roll(which == OWN_SIGNAL ? 2 : 3)) {
	case 0:
		if (note_call("signalfd", read(signal_fds[which], &record, sizeof(record))) < 0)
			return false;
		note_signal(record.ssi_code, record.ssi_ptr);
		note("ssi_int", record.ssi_int == (int32_t)record.ssi_ptr);
		return true;
	case 1:
		if (note_call("sigtimedwait", sigtimedwait(&signal_sets[which], &info, limit)) < 0)
			return false;
		note_signal(info.si_code, (uintptr_t)info.si_ptr);
		return true;
	default:
		NEED(!sigprocmask(SIG_BLOCK, NULL, &mask));
		sigdelset(&mask, SIGRTMIN + which);
		note_call("sigsuspend", sigsuspend(&mask));
		note_signal(handled_code, handled_value);
		return true;
	}
}

static bool signalled_itself;

static void signal_queue(int unused)
{
	queue_signal(getpid(), OWN_SIGNAL);
	signalled_itself = true;
}

static void signal_take(int unused)
{
	take_signal(OWN_SIGNAL);
}

static void signal_timer(int unused)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL };
	struct itimerspec at_once = { .it_value.tv_nsec = 1 };
	timer_t timer;

	event.sigev_signo = SIGRTMIN + TIMER_SIGNAL;
	event.sigev_value.sival_ptr = (void *)roll_cookie();
	NEED(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	NEED(!timer_settime(timer, 0, &at_once, NULL));
	take_signal(TIMER_SIGNAL);
	NEED(!timer_delete(timer));
}

static void drop_signals(void)
{
	while (signalled_itself)
		signalled_itself = take_signal(OWN_SIGNAL);
}

#endif
