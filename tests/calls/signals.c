// SPDX-License-Identifier: GPL-2.0
/* Sending signals, and taking them. */
#include <sys/pidfd.h>
#include <sys/signalfd.h>

#include "check.h"
#include "kselftest_harness.h"

static char *handler_stack;

static void note_stack(int number)
{
	handler_stack = __builtin_frame_address(0);
}

CASE(handlers)
{
	struct sigaction action = { .sa_handler = note_stack, .sa_flags = SA_ONSTACK };
	stack_t stack = { .ss_sp = pages(32), .ss_size = 32 * PAGE };
	pid_t pid = getpid();

	catch_signal(SIGUSR1);
	OK(kill(getpid(), SIGUSR1));
	EQ(1, *caught());
	OK(syscall(SYS_tkill, gettid(), SIGUSR1));
	OK(tgkill(pid, gettid(), SIGUSR1));
	OK(pidfd_send_signal(OK(pidfd_open(getpid(), 0)), SIGUSR1, NULL, 0));
	EQ(4, *caught());

	OK(sigaltstack(&stack, NULL));
	OK(sigaction(SIGUSR2, &action, NULL));
	OK(raise(SIGUSR2));
	TRUE((size_t)(handler_stack - (char *)stack.ss_sp) < stack.ss_size);
}

CASE(pending_and_suspending)
{
	sigset_t set;

	catch_signal(SIGUSR1);
	block(SIGUSR1);
	OK(raise(SIGUSR1));
	OK(sigpending(&set));
	TRUE(sigismember(&set, SIGUSR1) && !*caught());
	sigemptyset(&set);
	FAILS(EINTR, sigsuspend(&set));
	EQ(1, *caught());
}

CASE(queued_values)
{
	siginfo_t info = { .si_code = SI_QUEUE };
	sigset_t set = block(SIGRTMIN);
	struct signalfd_siginfo record;
	int fd = OK(signalfd(-1, &set, SFD_CLOEXEC));
	pid_t pid = getpid();

	FAILS(EAGAIN, sigtimedwait(&set, NULL, &(struct timespec){ 0, MS }));
	info.si_int = 11;
	OK(syscall(SYS_rt_tgsigqueueinfo, pid, gettid(), SIGRTMIN, &info));
	OK(sigqueue(getpid(), SIGRTMIN, (union sigval){ .sival_int = 22 }));
	EQ(sizeof(record), read(fd, &record, sizeof(record)));
	EQ(11, record.ssi_int);
	EQ(SIGRTMIN, sigwaitinfo(&set, &info));
	TRUE(info.si_int == 22 && info.si_pid == getpid() && info.si_code == SI_QUEUE);
}

TEST_HARNESS_MAIN
