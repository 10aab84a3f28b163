// SPDX-License-Identifier: MIT
/* setjmp() has no definition: the compiler expands each call. */

#include "boundary.h"

_Noreturn void longjmp(jmp_buf buffer, int value)
{
	__popcorn_longjmp(buffer, value ? value : 1);
}

_Noreturn void _longjmp(jmp_buf buffer, int value)
{
	longjmp(buffer, value);
}
