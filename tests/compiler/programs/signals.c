// SPDX-License-Identifier: GPL-2.0
#include "check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t count, nested;
static sigjmp_buf escape;
static char alternate[1 << 16];
static void *volatile fault_address;

static void install(int sig, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	CHECK(!sigaction(sig, &action, NULL));
}

static void tick_every(long microseconds)
{
	struct itimerval timer = { { 0, microseconds }, { 0, microseconds } };

	CHECK(!setitimer(ITIMER_REAL, &timer, NULL));
}

NOINLINE unsigned long work(int depth)
{
	volatile unsigned char local[40];
	unsigned long sum = 0;

	for (int i = 0; i < 40; i++)
		local[i] = depth + i;
	if (depth)
		sum = work(depth - 1) * 3 + work(depth / 2);
	for (int i = 0; i < 40; i++)
		sum += local[i];
	return sum;
}

static void plain(int sig)
{
	nested = sig;
}

static void with_value(int sig, siginfo_t *info, void *context)
{
	ucontext_t *interrupted = context;

	CHECK(!sigismember(&interrupted->uc_sigmask, sig));
	sigaddset(&interrupted->uc_sigmask, SIGWINCH);
	raise(SIGUSR2);
	count = info->si_value.sival_int;
}

static void delivery(void)
{
	struct sigaction old;
	sigset_t set;

	CHECK(signal(SIGUSR2, plain) == SIG_DFL);
	install(SIGUSR1, with_value, SA_RESETHAND);
	CHECK(!sigaction(SIGUSR2, NULL, &old) && old.sa_handler == plain);
	CHECK(!(old.sa_flags & SA_SIGINFO));
	CHECK(!sigaction(SIGUSR1, NULL, &old) && old.sa_sigaction == with_value);
	CHECK(old.sa_flags & SA_SIGINFO);

	CHECK(!sigqueue(getpid(), SIGUSR1, (union sigval){ .sival_int = 42 }));
	CHECK(count == 42 && nested == SIGUSR2);
	CHECK(!sigprocmask(SIG_BLOCK, NULL, &set) && sigismember(&set, SIGWINCH));
	CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
	CHECK(signal(SIGKILL, plain) == SIG_ERR && errno == EINVAL);
}

/* Uses the data stack and setjmp(), as the code that it interrupts does. */
static void busy(int sig, siginfo_t *info, void *context)
{
	jmp_buf inside;

	if (!setjmp(inside))
		longjmp(inside, work(2) ? 1 : 2);
	count++;
}

static void interrupted_anywhere(void)
{
	unsigned long expected = work(12);
	jmp_buf buffer;

	count = 0;
	install(SIGALRM, busy, SA_RESTART);
	tick_every(500);
	while (count < 200) {
		CHECK(work(12) == expected);
		if (!setjmp(buffer))
			longjmp(buffer, 1);
	}
	tick_every(0);
}

static void leave(int sig, siginfo_t *info, void *context)
{
	siglongjmp(escape, 1);
}

/* In the test mode, many of these signals arrive while the thread unwinds. */
static void leaving_handlers(void)
{
	unsigned long expected = work(12);
	struct itimerval once = { .it_value.tv_usec = 300 };
	volatile int jumps = 0;

	install(SIGALRM, leave, 0);
	if (sigsetjmp(escape, 1) && ++jumps == 300)
		return;
	CHECK(!setitimer(ITIMER_REAL, &once, NULL));
	for (;;)
		CHECK(work(12) == expected);
}

static void interrupted_call(void)
{
	int ends[2];
	char byte;

	CHECK(!pipe(ends));
	install(SIGALRM, busy, 0);
	tick_every(2000);
	CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR);
	tick_every(0);
}

static void on_fault(int sig, siginfo_t *info, void *context)
{
	char local;
	stack_t stack;

	CHECK(OPAQUE((uintptr_t)&local) - (uintptr_t)alternate < sizeof(alternate));
	CHECK(!sigaltstack(NULL, &stack) && stack.ss_flags == SS_ONSTACK);
	fault_address = info->si_addr;
	siglongjmp(escape, 1);
}

NOINLINE int overflow(int depth)
{
	volatile char large[OPAQUE(3000)];

	large[0] = depth;
	return (OPAQUE(1) ? overflow(depth + 1) : 0) + large[0];
}

static void faults(void)
{
	stack_t stack = { .ss_sp = alternate, .ss_size = sizeof(alternate) }, old;
	char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(!sigaltstack(&stack, &old) && old.ss_flags == SS_DISABLE);
	CHECK(!sigaltstack(NULL, &old) && old.ss_sp == alternate && !old.ss_flags);
	install(SIGSEGV, on_fault, SA_ONSTACK);
	if (!sigsetjmp(escape, 1))
		*(volatile char *)(page + 5) = 1;
	CHECK(fault_address == page + 5);
	if (!sigsetjmp(escape, 1))
		overflow(0);
	CHECK(fault_address != page + 5);
}

int main(void)
{
	delivery();
	interrupted_anywhere();
	leaving_handlers();
	interrupted_call();
	faults();
	puts("done");
	return 0;
}
