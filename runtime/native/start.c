// SPDX-License-Identifier: MIT
/*
 * From the kernel to the first neutral function. The stack that the kernel made
 * becomes the data stack, so it holds the arguments and grows as it always does.
 */

#include <elf.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "native.h"

#define LARGEST_STACK ((size_t)256 << 20)
#define LARGEST_PERIOD 1000000000
#define AUX_ENTRIES (AT_SYSINFO_EHDR + 1)

/* What start-up leaves on the kernel's stack differs by ISA, and must not show through. */
#define START_UP_STACK_USE 4096

#pragma GCC visibility push(hidden)
extern const Elf64_Ehdr __ehdr_start;
extern const Elf64_Rela __popcorn_rela_start[], __popcorn_rela_end[];
#pragma GCC visibility pop

struct test_mode {
	int64_t period;
	bool report;
};

/* The link has checked that every relocation is a relative one. */
static void relocate(size_t page_size)
{
	uintptr_t base = (uintptr_t)&__ehdr_start;
	const Elf64_Phdr *headers = (const Elf64_Phdr *)(base + __ehdr_start.e_phoff);

	for (const Elf64_Rela *rela = __popcorn_rela_start; rela != __popcorn_rela_end; rela++) {
		uintptr_t value = base + rela->r_addend;

		__builtin_memcpy_inline((void *)(base + rela->r_offset), &value, sizeof(value));
	}
	for (int i = 0; i < __ehdr_start.e_phnum; i++) {
		uintptr_t start = base + headers[i].p_vaddr, end = start + headers[i].p_memsz;

		if (headers[i].p_type != PT_GNU_RELRO)
			continue;
		/* The layout gives this segment its last page to itself. */
		end = (end + page_size - 1) & -page_size;
		if (SYSCALL(SYS_mprotect, start, end - start, PROT_READ))
			__popcorn_refuse_to_start("cannot make relocated data read-only");
	}
}

/* The kernel may have put the vDSO in there. That is no data, and can stay. */
static void reserve(uintptr_t start, size_t size, size_t page_size)
{
	long got = SYSCALL(SYS_mmap, start, size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	size_t half = size / 2 & -page_size;

	if (got > 0 && (uintptr_t)got != start)
		SYSCALL(SYS_munmap, got, size);
	if (got == -EEXIST && half) {
		reserve(start, half, page_size);
		reserve(start + half, size - half, page_size);
	}
}

/* Where this binary has a gap, the other may have code. No data must go there. */
static void reserve_gaps(size_t page_size)
{
	uintptr_t base = (uintptr_t)&__ehdr_start, covered = base;
	const Elf64_Phdr *headers = (const Elf64_Phdr *)(base + __ehdr_start.e_phoff);

	for (int i = 0; i < __ehdr_start.e_phnum; i++) {
		uintptr_t start = base + headers[i].p_vaddr;

		if (headers[i].p_type != PT_LOAD)
			continue;
		if ((start & -page_size) > covered)
			reserve(covered, (start & -page_size) - covered, page_size);
		covered = (start + headers[i].p_memsz + page_size - 1) & -page_size;
	}
}

/* The rest of @text if it starts with @prefix, else NULL. */
static const char *after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

static struct test_mode read_test_mode(char **environment)
{
	struct test_mode mode = {};
	const char *value = NULL, *rest;

	while (*environment && !value)
		value = after(*environment++, "POPCORN_TEST_UNWIND=");
	if (!value || !*value)
		return mode;

	while (*value >= '0' && *value <= '9' && mode.period <= LARGEST_PERIOD)
		mode.period = 10 * mode.period + (*value++ - '0');
	rest = after(value, ",report");
	mode.report = rest;
	if (*(rest ? rest : value) || mode.period > LARGEST_PERIOD)
		__popcorn_refuse_to_start("set POPCORN_TEST_UNWIND to N or N,report, with N from 0 to 1000000000");
	return mode;
}

static size_t stack_size(void)
{
	struct rlimit limit;

	if (SYSCALL(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit) || limit.rlim_cur > LARGEST_STACK)
		return LARGEST_STACK;
	return limit.rlim_cur;
}

_Noreturn void __popcorn_start(long *initial_stack)
{
	char **environment = (char **)initial_stack + initial_stack[0] + 2, **end = environment;
	uintptr_t aux[AUX_ENTRIES];
	struct test_mode mode = {};
	struct state *state;

	/* memset() may be the program's own, and cannot run yet. */
	__builtin_memset_inline(aux, 0, sizeof(aux));
	while (*end)
		end++;
	for (const uintptr_t *entry = (uintptr_t *)(end + 1); entry[0]; entry += 2)
		if (entry[0] < AUX_ENTRIES)
			aux[entry[0]] = entry[1];

	if (!aux[AT_RANDOM])
		__popcorn_refuse_to_start("the kernel gave no random bytes for the stack protector");
	relocate(aux[AT_PAGESZ]);
	reserve_gaps(aux[AT_PAGESZ]);
	if (!aux[AT_SECURE])
		mode = read_test_mode(environment);

	state = __popcorn_new_state(stack_size(), mode.period);
	if (!state)
		__popcorn_refuse_to_start("cannot map the native stack; raise 'ulimit -v' or lower 'ulimit -s'");
	state->period = mode.period;
	state->report = mode.report;
	state->data_sp = (char *)initial_stack - START_UP_STACK_USE;
	state->entry = __popcorn_main;
	state->entry_arg = initial_stack;
	/* With a zero byte first, string functions can neither leak nor rewrite the canary. */
	__builtin_memcpy_inline(&state->canary, (void *)aux[AT_RANDOM], sizeof(state->canary));
	state->canary &= ~(uintptr_t)0xff;
	if (aux[AT_SYSINFO_EHDR])
		state->vdso_clock_gettime = __popcorn_vdso_symbol((void *)aux[AT_SYSINFO_EHDR],
								  VDSO_CLOCK_GETTIME);

	set_thread_pointer(state);
	__popcorn_run_on(native_stack_top(state));
}
