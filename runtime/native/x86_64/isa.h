/* SPDX-License-Identifier: MIT */

#define VDSO_CLOCK_GETTIME "__vdso_clock_gettime"

/* The kernel's struct ucontext. */
struct native_context {
	uint64_t flags, link;
	stack_t stack;
	uint64_t registers[16], pc, eflags, segments, error, trap, old_mask, fault_address;
	uint64_t fpstate, reserved[8];
	kernel_sigset mask;
};

static inline struct state *this_state(void)
{
	struct state *state;

	__asm__("mov %%fs:0, %0" : "=r"(state));
	return state;
}

void set_thread_pointer(struct state *state) __asm__("__popcorn_set_thread_pointer");

#define WIDE_VECTORS __attribute__((target("avx")))

bool __popcorn_has_avx(void);

static inline bool has_wide_vectors(struct state *state)
{
	if (!state->wide_vectors)
		state->wide_vectors = __popcorn_has_avx() ? 1 : -1;
	return state->wide_vectors > 0;
}
