/* SPDX-License-Identifier: MIT */

#define VDSO_CLOCK_GETTIME "__kernel_clock_gettime"

/* The start of the kernel's struct ucontext. */
struct native_context {
	uint64_t flags, link;
	stack_t stack;
	kernel_sigset mask;
	uint64_t unused[16];
	uint64_t fault_address, registers[31], sp, pc;
};

static inline struct state *this_state(void)
{
	return __builtin_thread_pointer();
}

static inline void set_thread_pointer(struct state *state)
{
	__asm__ volatile("msr tpidr_el0, %0" : : "r"(state) : "memory");
}

/* NEON is always there, and nothing wider is used. */
#define WIDE_VECTORS

static inline bool has_wide_vectors(struct state *state)
{
	return false;
}
