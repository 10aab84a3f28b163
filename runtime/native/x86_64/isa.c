// SPDX-License-Identifier: MIT
/* The CPU's features, the thread pointer and the floating-point environment. */

#include <fenv.h>

#include "native.h"
#include "x86_64_numbers.h"

#define ARCH_SET_FS		0x1002

/* In MXCSR and in the x87 status word, bit 1 is an exception that C does not have. */
#define X86_INVALID		0x01
#define X86_OTHER_EXCEPTIONS	0x3c
#define MXCSR_DEFAULT		0x1f80
#define MXCSR_DOWNWARD		0x2000
#define MXCSR_UPWARD		0x4000

#define CPUID_OSXSAVE_AND_AVX	0x18000000
#define XCR0_SSE_AND_AVX	0x6

enum arch __popcorn_arch(void)
{
	return ARCH_X86_64;
}

bool __popcorn_has_avx(void)
{
	unsigned int leaf = 1, features, enabled;

	__asm__("cpuid" : "+a"(leaf), "=c"(features) : : "rbx", "rdx");
	if ((features & CPUID_OSXSAVE_AND_AVX) != CPUID_OSXSAVE_AND_AVX)
		return false;
	__asm__ volatile("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
	return (enabled & XCR0_SSE_AND_AVX) == XCR0_SSE_AND_AVX;
}

void set_thread_pointer(struct state *state)
{
	if (__popcorn_trap(ARCH_SET_FS, (long)state, 0, 0, 0, 0, X86_64_arch_prctl))
		__popcorn_refuse_to_start("cannot set the thread pointer");
}

unsigned int __popcorn_get_fenv(void)
{
	unsigned int mxcsr = __builtin_ia32_stmxcsr(), raised;
	uint16_t x87;

	/* libgcc's binary128 functions round by MXCSR, but raise some exceptions in the x87. */
	__asm__ volatile("fnstsw %0" : "=a"(x87));
	raised = mxcsr | x87;
	return (raised & X86_INVALID) | (raised & X86_OTHER_EXCEPTIONS) >> 1 |
	       (mxcsr & MXCSR_DOWNWARD ? FE_DOWNWARD : 0) | (mxcsr & MXCSR_UPWARD ? FE_UPWARD : 0);
}

void __popcorn_set_fenv(unsigned int bits)
{
	__asm__ volatile("fnclex");
	__builtin_ia32_ldmxcsr(MXCSR_DEFAULT | (bits & X86_INVALID) |
			       (bits << 1 & X86_OTHER_EXCEPTIONS) |
			       (bits & FE_DOWNWARD ? MXCSR_DOWNWARD : 0) |
			       (bits & FE_UPWARD ? MXCSR_UPWARD : 0));
}
