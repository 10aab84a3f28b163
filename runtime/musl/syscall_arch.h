/* SPDX-License-Identifier: MIT */
/*
 * Neutral code makes system calls with Linux's generic numbers, flags and
 * structures, which are AArch64's. The native layer translates for x86-64.
 */

#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)
#define IPC_64 0

long __popcorn_syscall(const volatile int *cancel, long nr,
		       long a, long b, long c, long d, long e, long f);

/* Has no definition: the compiler turns each call into a migration point. */
void __popcorn_syscall_point(void);

/* POPCORN_MAKE_AT_HOME of abi.h: the point takes the thread there. */
#define __POPCORN_AGAIN (-4000)

static inline long __popcorn_call(const volatile int *cancel, long nr,
				  long a, long b, long c, long d, long e, long f)
{
	long result;

	do {
		result = __popcorn_syscall(cancel, nr, a, b, c, d, e, f);
		__popcorn_syscall_point();
	} while (result == __POPCORN_AGAIN);
	return result;
}

static inline long __syscall6(long nr, long a, long b, long c, long d, long e, long f)
{
	return __popcorn_call(0, nr, a, b, c, d, e, f);
}

static inline long __syscall5(long nr, long a, long b, long c, long d, long e)
{
	return __syscall6(nr, a, b, c, d, e, 0);
}

static inline long __syscall4(long nr, long a, long b, long c, long d)
{
	return __syscall6(nr, a, b, c, d, 0, 0);
}

static inline long __syscall3(long nr, long a, long b, long c)
{
	return __syscall6(nr, a, b, c, 0, 0, 0);
}

static inline long __syscall2(long nr, long a, long b)
{
	return __syscall6(nr, a, b, 0, 0, 0, 0);
}

static inline long __syscall1(long nr, long a)
{
	return __syscall6(nr, a, 0, 0, 0, 0, 0);
}

static inline long __syscall0(long nr)
{
	return __syscall6(nr, 0, 0, 0, 0, 0, 0);
}
