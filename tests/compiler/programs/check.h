/* SPDX-License-Identifier: GPL-2.0 */
/* Each program checks itself, and prints what must also agree between runs. */

#define _GNU_SOURCE 1
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) do {								\
	if (!(condition)) {								\
		fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);		\
		_exit(1);								\
	}										\
} while (0)

#define NOINLINE static __attribute__((noinline))

/* The value, hidden from the optimizer. */
#define OPAQUE(value) ({ volatile __typeof__(value) opaque_ = (value); opaque_; })

/* A call that the test mode may unwind through. */
NOINLINE __attribute__((unused)) void point(void)
{
	CHECK(getppid() >= 0);
}
