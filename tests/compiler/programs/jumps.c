// SPDX-License-Identifier: GPL-2.0
#include "check.h"
#include <setjmp.h>
#include <signal.h>

static jmp_buf *handler;

NOINLINE void throw_from(int depth, int value)
{
	char used[OPAQUE(64)];

	memset(used, depth, sizeof(used));
	point();
	if (!depth)
		longjmp(*handler, value);
	throw_from(depth - 1, value);
	CHECK(used[0] < 0);
}

/* Values that do not change after setjmp() must survive, though they are not volatile. */
NOINLINE int catch_once(long kept, double also_kept, int value)
{
	volatile int changed = 0;
	jmp_buf buffer;

	handler = &buffer;
	switch (setjmp(buffer)) {
	case 0:
		changed = 5;
		throw_from(6, value);
		return -1;
	case 1:
		return changed;
	default:
		point();
		return kept + also_kept + changed;
	}
}

/* Each level has a handler of its own, and passes the exception on. */
NOINLINE int rethrow(int level, volatile int *seen)
{
	jmp_buf buffer, *outer = handler;

	handler = &buffer;
	if (_setjmp(buffer)) {
		*seen = *seen * 10 + level;
		handler = outer;
		if (level < 5)
			throw_from(1, 1);
		return *seen;
	}
	if (level)
		rethrow(level - 1, seen);
	throw_from(2, 1);
	return -1;
}

/* Jumps over calls of the same function, to the outermost. */
NOINLINE int skip(int level, jmp_buf *target)
{
	jmp_buf buffer;

	if (setjmp(buffer))
		return level;
	point();
	if (!level)
		longjmp(*target, 1);
	return 100 + skip(level - 1, target ? target : &buffer);
}

NOINLINE int two_sites(void)
{
	volatile int trail = 0;
	jmp_buf first, second;

	if (setjmp(first)) {
		trail = trail * 10 + 1;
		if (trail > 1000)
			return trail;
	}
	if (setjmp(second)) {
		trail = trail * 10 + 2;
		longjmp(first, 1);
	}
	point();
	longjmp(second, 1);
}

static int is_blocked(void)
{
	sigset_t set;

	sigprocmask(SIG_BLOCK, NULL, &set);
	return sigismember(&set, SIGUSR1);
}

NOINLINE int blocked_after_jump(int save_mask)
{
	sigjmp_buf buffer;
	sigset_t set;

	sigemptyset(&set);
	sigprocmask(SIG_SETMASK, &set, NULL);
	if (sigsetjmp(buffer, save_mask))
		return is_blocked();
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	siglongjmp(buffer, 1);
}

NOINLINE uintptr_t stack_depth(void)
{
	volatile char local = 0;

	return OPAQUE((uintptr_t)&local);
}

int main(void)
{
	uintptr_t depth = stack_depth();
	volatile int seen = 0;

	for (int i = 0; i < 300; i++)
		CHECK(catch_once(OPAQUE(i), OPAQUE(2.0), 7) == i + 7);
	CHECK(catch_once(0, 0, 0) == 5);
	CHECK(rethrow(5, &seen) == 12345);
	CHECK(skip(OPAQUE(4), NULL) == 4);
	CHECK(two_sites() == 2121);
	CHECK(!blocked_after_jump(1) && blocked_after_jump(0));
	CHECK(stack_depth() == depth);
	puts("done");
	return 0;
}
