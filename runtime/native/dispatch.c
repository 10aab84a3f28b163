// SPDX-License-Identifier: MIT
/*
 * The bottom of every native stack. A thread that has unwound is wholly neutral
 * here, and may go on in the other binary. Frames resume one at a time,
 * innermost first, each handing its result to the next through the state; so
 * those that did not get to run cost nothing at the next unwinding.
 */

#include <string.h>

#include "native.h"

#pragma GCC visibility push(hidden)
/* Offsets from each entry to its resume function. Those that call setjmp() come first. */
extern const int32_t __popcorn_resume_table[], __popcorn_catchers_end[], __popcorn_resume_end[];
#pragma GCC visibility pop

static size_t entries_before(const int32_t *end)
{
	return ((uintptr_t)end - (uintptr_t)__popcorn_resume_table) / sizeof(*end);
}

static bool has_frames(const struct state *state)
{
	return state->frames_top != state->save_area;
}

static struct frame *top_frame(const struct state *state)
{
	struct frame *frame = (struct frame *)state->frames_top;

	if (frame->function >= entries_before(__popcorn_resume_end) || !frame->words ||
	    frame->words > (size_t)(state->save_area - state->frames_top) / sizeof(uint64_t))
		__popcorn_die("a neutral frame is corrupt");
	return frame;
}

static void pop_frame(struct state *state)
{
	state->frames_top += top_frame(state)->words * sizeof(uint64_t);
}

static void resume(struct frame *frame)
{
	const int32_t *entry = &__popcorn_resume_table[frame->function];
	uintptr_t code = (uintptr_t)entry + *entry;

	((void (*)(struct frame *))code)(frame);
}

static int64_t new_countdown(const struct state *state)
{
	return state->period ? state->period - 1 : 0;
}

/* Until here a signal finds the thread unwinding, on whichever node it is. */
static void start_resuming(struct state *state, struct landing *base)
{
	state->landings = base;
	state->countdown = new_countdown(state);
	state->skip = poll_page(state)->skip;
	state->unwinds++;
	barrier();
	state->unwinding = 0;
	barrier();

	if (state->deferred_jump.anchor) {
		state->jump = state->deferred_jump;
		state->deferred_jump.anchor = NULL;
		__popcorn_jump(state);
	}
}

static void finish_unwinding(struct state *state, struct landing *base)
{
	size_t size = state->save_cursor - state->save_area;

	if (size > (size_t)(state->frames_top - state->frames_limit))
		__popcorn_die("stack overflow in the neutral frames");
	state->frames_top -= size;
	memcpy(state->frames_top, state->save_area, size);
	state->save_cursor = state->save_area;
	if (poll_page(state)->switching)
		__popcorn_depart(state);
	start_resuming(state, base);
}

/* The target of a longjmp() has no landing, so it must be among the frames. */
static void find_catcher(struct state *state)
{
	for (; has_frames(state); pop_frame(state)) {
		struct frame *frame = top_frame(state);

		if (frame->function < entries_before(__popcorn_catchers_end) &&
		    frame->anchor == state->jump.anchor) {
			frame->site = POPCORN_SITE_LONGJMP;
			return;
		}
	}
	__popcorn_die("longjmp() to a function that has returned, or is another thread's");
}

static _Noreturn void dispatch(struct state *state, bool arrived)
{
	struct landing base;
	int status;

	state->countdown = new_countdown(state);
	if (__popcorn_land(&base, NULL)) {
		find_catcher(state);
	} else if (arrived) {
		start_resuming(state, &base);
	} else {
		status = state->entry(state->entry_arg);
		if (!state->unwinding)
			__popcorn_exit_thread(status);
		finish_unwinding(state, &base);
	}

	/* A frame stays on top while it runs, so that longjmp() can find it. */
	while (has_frames(state)) {
		resume(top_frame(state));
		pop_frame(state);
		if (state->unwinding)
			finish_unwinding(state, &base);
	}
	memcpy(&status, state->result, sizeof(status));
	__popcorn_exit_thread(status);
}

_Noreturn void __popcorn_run(void)
{
	dispatch(this_state(), false);
}

_Noreturn void __popcorn_arrived(void)
{
	struct state *state = this_state();

	__popcorn_set_fenv(state->fenv);
	dispatch(state, true);
}
