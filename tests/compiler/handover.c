// SPDX-License-Identifier: GPL-2.0
/*
 * Moves a running computation to the other binary through a file, as a kernel
 * would through the link. Each run continues from the file "snapshot", and
 * writes it again at the next hop(). It needs POPCORN_TEST_UNWIND=1, so that
 * every caller of transfer() is in the neutral frames, and one load address.
 */

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "native.h"

#define NOINLINE static __attribute__((noinline))
#define EXIT_HOPPED 77
#define SNAPSHOT 100

extern char __popcorn_data[], _end[];

static _Alignas(16) char data_stack[1 << 16];
static jmp_buf escape;

static struct state *own_state(void)
{
	return *(struct state *volatile __attribute__((address_space(POPCORN_STATE_SPACE))) *)0;
}

/* With no migration point, and no use of the data stack, which is being replaced. */
#define MOVE(nr, start, size) __popcorn_syscall(NULL, nr, SNAPSHOT, (long)(start), size, 0, 0, 0)

NOINLINE void transfer(long nr)
{
	struct state *state = own_state();
	volatile long *size = (long *)state->result;

	*size = state->save_area - state->frames_top;
	MOVE(nr, size, sizeof(*size));
	state->frames_top = state->save_area - *size;
	MOVE(nr, state->frames_top, *size);
	MOVE(nr, &state->data_sp, sizeof(state->data_sp));
	MOVE(nr, &state->canary, sizeof(state->canary));
	MOVE(nr, __popcorn_data, _end - __popcorn_data);
	if (nr == SYS_write)
		__popcorn_syscall(NULL, SYS_exit_group, EXIT_HOPPED, 0, 0, 0, 0, 0);
}

NOINLINE void hop(void)
{
	dup2(creat("snapshot", 0600), SNAPSHOT);
	transfer(SYS_write);
	putchar(current_arch() == ARCH_AARCH64 ? 'A' : 'X');
}

static int compare(const void *a, const void *b)
{
	static int calls;

	calls++;
	if (calls == 20 || calls == 40)
		hop();
	return *(const int *)a - *(const int *)b;
}

NOINLINE long double add_up(int count, ...)
{
	long double sum = 0;
	va_list list;

	va_start(list, count);
	while (count--) {
		sum += va_arg(list, double);
		hop();
	}
	va_end(list);
	return sum;
}

NOINLINE void descend(int depth, const int *outer)
{
	int values[depth + 1];

	values[depth] = *outer * 2;
	if (depth)
		descend(depth - 1, &values[depth]);
	hop();
	longjmp(escape, values[0]);
}

NOINLINE void work(void)
{
	int values[30], thrown;
	long double sum;

	for (int i = 0; i < 30; i++)
		values[i] = i * 7 % 30;
	qsort(values, 30, sizeof(*values), compare);
	sum = add_up(2, 0.5, 0.25);
	thrown = setjmp(escape);
	if (!thrown)
		descend(values[4], &values[3]);
	hop();
	printf(" %d %d %Lg %d\n", values[1], values[29], sum, thrown);
	fflush(stdout);
	_exit(0);
}

int main(void)
{
	if (dup2(open("snapshot", O_RDONLY), SNAPSHOT) == SNAPSHOT)
		transfer(SYS_read);
	own_state()->data_sp = data_stack + sizeof(data_stack);
	work();
}
