// SPDX-License-Identifier: MIT
/* Long moves are native, so that they can use the widest vectors that this CPU has. */

#include "native.h"

#define STEP ((size_t)64)

typedef unsigned char half_step __attribute__((vector_size(32), aligned(1), may_alias));

struct step {
	half_step low, high;
};

static inline __attribute__((always_inline)) void load(struct step *step, const char *from)
{
	step->low = ((const half_step *)from)[0];
	step->high = ((const half_step *)from)[1];
}

static inline __attribute__((always_inline)) void store(char *to, const struct step *step)
{
	((half_step *)to)[0] = step->low;
	((half_step *)to)[1] = step->high;
}

/* The ends are stored last, which lets the loops store aligned steps. */
static inline __attribute__((always_inline, no_builtin)) void move(char *to, const char *from,
								   size_t size)
{
	struct step first, last, step;

	load(&first, from);
	load(&last, from + size - STEP);
	if ((uintptr_t)to - (uintptr_t)from >= size) {
		for (size_t i = STEP - (uintptr_t)to % STEP; i < size - STEP; i += STEP) {
			load(&step, from + i);
			store(to + i, &step);
		}
	} else {
		for (size_t i = size - (uintptr_t)(to + size) % STEP; i > STEP; i -= STEP) {
			load(&step, from + i - STEP);
			store(to + i - STEP, &step);
		}
	}
	store(to, &first);
	store(to + size - STEP, &last);
}

static WIDE_VECTORS __attribute__((no_builtin)) void move_wide(char *to, const char *from,
							       size_t size)
{
	move(to, from, size);
}

__attribute__((no_builtin)) void *__popcorn_move_long(void *to, const void *from, size_t size)
{
	if (has_wide_vectors(this_state()))
		move_wide(to, from, size);
	else
		move(to, from, size);
	return to;
}
