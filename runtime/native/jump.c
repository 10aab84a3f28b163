// SPDX-License-Identifier: MIT
/*
 * setjmp() and longjmp(). A jmp_buf is neutral and holds no code address: it
 * names a call of a function by that call's anchor, and a site in it by number.
 * The registers are in a landing on the native stack.
 */

#include "native.h"

struct buffer {
	struct jump jump;
	kernel_sigset mask;
	bool has_mask;
} __attribute__((may_alias));

_Static_assert(sizeof(struct buffer) <= sizeof(jmp_buf), "jmp_buf is too small");

/* The second half of __popcorn_land(). */
int __popcorn_link_landing(struct landing *landing, void *anchor)
{
	struct state *state = this_state();

	landing->outer = state->landings;
	landing->anchor = anchor;
	landing->countdown = state->countdown;
	barrier();
	state->landings = landing;
	return 0;
}

/* A function that was resumed has no landing of its own. */
void __popcorn_leave(void *anchor)
{
	struct state *state = this_state();

	if (state->landings->anchor == anchor)
		state->landings = state->landings->outer;
}

void __popcorn_setjmp(struct buffer *buffer, void *anchor, uint32_t site, int save_mask)
{
	buffer->jump = (struct jump){
		.site = site,
		.anchor = anchor,
		.data_sp = this_state()->data_sp,
	};
	buffer->has_mask = save_mask;
	if (save_mask)
		SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, NULL, &buffer->mask, sizeof(buffer->mask));
}

/* Go to the target's landing, or to the first one without an anchor, which knows what to do. */
_Noreturn void __popcorn_jump(struct state *state)
{
	struct landing *landing = state->landings;

	while (landing && landing->anchor && landing->anchor != state->jump.anchor)
		landing = landing->outer;
	if (!landing || !state->jump.anchor)
		__popcorn_die("longjmp() without a setjmp()");
	state->landings = landing;
	state->countdown = landing->countdown;
	state->data_sp = state->jump.data_sp;
	__popcorn_restore_landing(landing);
}

_Noreturn void __popcorn_longjmp(jmp_buf target, int value)
{
	const struct buffer *buffer = (const struct buffer *)target;
	struct state *state = this_state();

	if (buffer->has_mask)
		SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &buffer->mask, NULL, sizeof(buffer->mask));
	state->jump = buffer->jump;
	state->jump.value = value;
	__popcorn_jump(state);
}
