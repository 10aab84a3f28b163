// SPDX-License-Identifier: MIT
/* The mapping that holds a thread's native stack, state and neutral frames. */

#include <sys/mman.h>

#include "native.h"

/* Native frames hold no variables, but signals and spills need room too. */
#define NATIVE_STACK_EXTRA (4 * GRANULE)

#define CHECK_OFFSET(field, offset) \
	_Static_assert(offsetof(struct state, field) == (offset), "abi.h is out of step")

CHECK_OFFSET(unwinding, POPCORN_STATE_UNWINDING);
CHECK_OFFSET(movable, POPCORN_STATE_MOVABLE);
CHECK_OFFSET(entered, POPCORN_STATE_ENTERED);
CHECK_OFFSET(countdown, POPCORN_STATE_COUNTDOWN);
CHECK_OFFSET(data_sp, POPCORN_STATE_DATA_SP);
CHECK_OFFSET(libc_tp, POPCORN_STATE_LIBC_TP);
CHECK_OFFSET(canary, POPCORN_STATE_CANARY);
CHECK_OFFSET(save_cursor, POPCORN_STATE_SAVE_CURSOR);
CHECK_OFFSET(jump.site, POPCORN_STATE_JUMP_SITE);
CHECK_OFFSET(jump.value, POPCORN_STATE_JUMP_VALUE);
CHECK_OFFSET(result, POPCORN_STATE_RESULT);
CHECK_OFFSET(skip, POPCORN_STATE_SKIP);
CHECK_OFFSET(order, POPCORN_STATE_ORDER);
_Static_assert(sizeof(struct poll_page) == -POPCORN_STATE_CHOSEN &&
	       offsetof(struct poll_page, poll) == sizeof(struct poll_page) + POPCORN_STATE_POLL,
	       "abi.h is out of step");
_Static_assert(sizeof(struct landing) <= POPCORN_LANDING_SIZE, "abi.h is out of step");

/*
 * @size writable bytes, of which the first GRANULE is a guard. NULL on failure.
 * MAP_STACK keeps huge pages out: the pin on a poll page would hold all of one at home.
 */
char *__popcorn_map_stack(size_t size)
{
	long start = SYSCALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (start < 0)
		return NULL;
	if (SYSCALL(SYS_mprotect, start, GRANULE, PROT_NONE)) {
		SYSCALL(SYS_munmap, start, size);
		return NULL;
	}
	return (char *)start;
}

/* For a thread whose data stack has @stack_size bytes. NULL on failure. */
struct state *__popcorn_new_state(size_t stack_size, bool test_mode)
{
	size_t native_size = round_to_granule(stack_size) + NATIVE_STACK_EXTRA;
	/* A value that the back end recomputes takes room in a neutral frame alone. */
	size_t frames_size = 2 * native_size;
	size_t size = 2 * (GRANULE + native_size) + GRANULE + 2 * frames_size + GRANULE;
	char *mapping = __popcorn_map_stack(size), *away_stack_top, *read_only;
	struct state *state;

	if (!mapping)
		return NULL;
	/* With a stack for each node, no page of either has to travel. */
	away_stack_top = mapping + GRANULE + native_size;
	read_only = away_stack_top + GRANULE + native_size;
	state = (struct state *)(read_only + GRANULE);
	if (test_mode)
		((uint8_t *)state)[POPCORN_STATE_POLL] = POPCORN_POINT_ALL;
	if (SYSCALL(SYS_mprotect, away_stack_top, GRANULE, PROT_NONE) ||
	    SYSCALL(SYS_mprotect, read_only, GRANULE, PROT_READ) ||
	    SYSCALL(SYS_mprotect, mapping + size - GRANULE, GRANULE, PROT_NONE)) {
		SYSCALL(SYS_munmap, mapping, size);
		return NULL;
	}

	state->self = state;
	state->away_stack_top = away_stack_top;
	state->mapping = mapping;
	state->mapping_size = size;
	state->frames_limit = (char *)(state + 1);
	state->save_area = (char *)state + frames_size;
	state->frames_top = state->save_area;
	state->save_cursor = state->save_area;
	return state;
}

void __popcorn_free_state(struct state *state)
{
	if (state->alternate_mapping)
		SYSCALL(SYS_munmap, state->alternate_mapping, state->alternate_size);
	SYSCALL(SYS_munmap, state->mapping, state->mapping_size);
}
