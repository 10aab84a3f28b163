// SPDX-License-Identifier: MIT
/* AArch64's system calls and floating-point bits are the neutral ones. */

#include <fenv.h>

#include "native.h"

_Static_assert(offsetof(struct native_context, pc) == offsetof(ucontext_t, uc_mcontext.pc),
	       "not the kernel's layout");

enum arch __popcorn_arch(void)
{
	return ARCH_AARCH64;
}

long __popcorn_isa_syscall(const volatile int *cancel, long nr,
			   long a, long b, long c, long d, long e, long f)
{
	if (cancel)
		return __popcorn_cancellable_trap(a, b, c, d, e, f, nr, cancel);
	return __popcorn_trap(a, b, c, d, e, f, nr);
}

unsigned int __popcorn_get_fenv(void)
{
	return (__builtin_arm_rsr64("fpcr") & FE_TOWARDZERO) |
	       (__builtin_arm_rsr64("fpsr") & FE_ALL_EXCEPT);
}

void __popcorn_set_fenv(unsigned int bits)
{
	__builtin_arm_wsr64("fpcr", bits & FE_TOWARDZERO);
	__builtin_arm_wsr64("fpsr", bits & FE_ALL_EXCEPT);
}
