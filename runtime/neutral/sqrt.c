// SPDX-License-Identifier: MIT
/* Both ISAs have a correctly rounded square root. Weak, so that a program may have its own. */

#include <math.h>

weak double sqrt(double x)
{
	return __builtin_sqrt(x);
}

weak float sqrtf(float x)
{
	return __builtin_sqrtf(x);
}
