// SPDX-License-Identifier: MIT
/* The one arithmetic function that LLVM's back ends call and libgcc does not have. */

#include "native.h"

__int128 __muloti4(__int128 a, __int128 b, int *overflow)
{
	unsigned __int128 left = a < 0 ? -(unsigned __int128)a : (unsigned __int128)a;
	unsigned __int128 right = b < 0 ? -(unsigned __int128)b : (unsigned __int128)b;
	unsigned __int128 product, limit = (unsigned __int128)1 << 127;
	bool negative = (a < 0) != (b < 0);

	*overflow = __builtin_mul_overflow(left, right, &product) || product > limit - !negative;
	return (__int128)(negative ? -product : product);
}
