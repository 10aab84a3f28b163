/* SPDX-License-Identifier: MIT */
/* The CPU's thread pointer belongs to the runtime; musl's is a field behind it. */

#include "abi.h"

#define TLS_ABOVE_TP
#define GAP_ABOVE_TP 0
#define MC_PC pc

#define __popcorn_libc_tp \
	(*(uintptr_t __attribute__((address_space(POPCORN_STATE_SPACE))) *)POPCORN_STATE_LIBC_TP)

static inline uintptr_t __get_tp(void)
{
	return __popcorn_libc_tp;
}
