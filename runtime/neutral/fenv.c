// SPDX-License-Identifier: MIT
/* The floating-point environment. musl derives the rest of <fenv.h> from these. */

#include <fenv.h>

#include "boundary.h"

#define ROUNDING FE_TOWARDZERO

int feclearexcept(int mask)
{
	__popcorn_set_fenv(__popcorn_get_fenv() & ~(mask & FE_ALL_EXCEPT));
	return 0;
}

int feraiseexcept(int mask)
{
	__popcorn_set_fenv(__popcorn_get_fenv() | (mask & FE_ALL_EXCEPT));
	return 0;
}

int fetestexcept(int mask)
{
	return (int)__popcorn_get_fenv() & mask & FE_ALL_EXCEPT;
}

int fegetround(void)
{
	return (int)__popcorn_get_fenv() & ROUNDING;
}

int __fesetround(int mode)
{
	__popcorn_set_fenv((__popcorn_get_fenv() & ~ROUNDING) | mode);
	return 0;
}

int fegetenv(fenv_t *env)
{
	unsigned int bits = __popcorn_get_fenv();

	env->__fpcr = bits & ROUNDING;
	env->__fpsr = bits & FE_ALL_EXCEPT;
	return 0;
}

int fesetenv(const fenv_t *env)
{
	if (env == FE_DFL_ENV)
		__popcorn_set_fenv(FE_TONEAREST);
	else
		__popcorn_set_fenv((env->__fpcr & ROUNDING) | (env->__fpsr & FE_ALL_EXCEPT));
	return 0;
}
