// SPDX-License-Identifier: GPL-2.0
/* C11 and GNU C, each feature across a migration point. */
#include "check.h"
#include <alloca.h>
#include <stdatomic.h>

static char order[8];

static void note(char letter)
{
	point();
	order[strlen(order)] = letter;
}

__attribute__((constructor)) static void third(void) { note('c'); }
__attribute__((constructor(102))) static void second(void) { note('b'); }
__attribute__((constructor(101))) static void first(void) { note('a'); }
__attribute__((destructor)) static void last(void) { puts("destructor"); }
static void at_exit(void) { puts("atexit"); }

NOINLINE long recurse_with_vla(int n)
{
	long values[n + 1], sum;
	char *extra = alloca(n + 1);

	for (int i = 0; i <= n; i++)
		values[i] = i;
	memset(extra, n, n + 1);
	sum = n ? recurse_with_vla(n - 1) : (point(), 0);
	for (int i = 0; i <= n; i++)
		sum += values[i] + extra[i];
	return sum;
}

/* Would take 6 GB if a round did not give its array back. */
static void vla_in_loop(void)
{
	for (int i = 0; i < 20000; i++) {
		volatile char array[OPAQUE(300000)];

		array[0] = 1;
		CHECK(array[0] == 1);
	}
}

NOINLINE void over_aligned(void)
{
	_Alignas(256) char fixed[3] = "ab";
	_Alignas(64) char odd[5] = "cd";

	point();
	CHECK(OPAQUE((uintptr_t)fixed) % 256 == 0 && OPAQUE((uintptr_t)odd) % 64 == 0);
	CHECK(fixed[1] == 'b' && odd[1] == 'd');
}

NOINLINE int interpret(const unsigned char *code)
{
	static void *const labels[] = { &&add, &&twice, &&stop };
	static const long offsets[] = { &&add - &&add, &&twice - &&add, &&stop - &&add };
	int value = 0;

	goto *labels[*code++];
add:
	value += 3;
	point();
	goto *labels[*code++];
twice:
	value *= 2;
	goto *(&&add + offsets[*code++]);
stop:
	return value;
}

/* A loop with several ways in. */
NOINLINE int duff(int count)
{
	int rounds = (count + 2) / 3, total = 0;

	switch (count % 3) {
	default:
		do {
			total += OPAQUE(1); /* fall through */
	case 2:
			total += OPAQUE(10); /* fall through */
	case 1:
			total += OPAQUE(100);
		} while (--rounds > 0);
	}
	return total;
}

struct mixed { char c; double d; };
struct floats { float f[4]; };
struct wide { long double l[4]; };
struct large { long v[20]; };
typedef short vector __attribute__((vector_size(16)));

#define ECHO(name, type) NOINLINE type name(type value) { point(); return value; } \
	static type (*volatile name##_pointer)(type) = name
ECHO(echo_bool, _Bool);
ECHO(echo_mixed, struct mixed);
ECHO(echo_floats, struct floats);
ECHO(echo_wide, struct wide);
ECHO(echo_large, struct large);
ECHO(echo_vector, vector);
ECHO(echo_int128, __int128);

static void results(void)
{
	__int128 big = OPAQUE((__int128)0x123456789abcdef << 60);

	CHECK(echo_bool_pointer(1) && !echo_bool_pointer(0));
	CHECK(echo_mixed_pointer((struct mixed){1, 2.5}).d == 2.5);
	CHECK(echo_floats_pointer((struct floats){{1, 2, 3, 4}}).f[3] == 4);
	CHECK(echo_wide_pointer((struct wide){{1, 2, 3, 4}}).l[3] == 4);
	CHECK(echo_large_pointer((struct large){.v[19] = 5}).v[19] == 5);
	CHECK(echo_vector_pointer((vector){1, 2, 3, 4, 5, 6, 7, 8} * 2)[7] == 16);
	CHECK(echo_int128_pointer(big) / OPAQUE((__int128)1 << 60) == 0x123456789abcdef);
	CHECK(big % 1000003 == ((__int128)0x123456789abcdef << 60) % 1000003);
	CHECK(__builtin_mul_overflow(big, big, &big));
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void callbacks(void)
{
	int values[200];

	for (int i = 0; i < 200; i++)
		values[i] = i * 37 % 200;
	qsort(values, 200, sizeof(*values), compare);
	for (int i = 0; i < 200; i++)
		CHECK(values[i] == i);
}

static void atomics(void)
{
	static _Atomic struct large large;
	static _Atomic __int128 wide;
	static _Atomic double real;
	static atomic_flag flag = ATOMIC_FLAG_INIT;
	struct large expected = {}, desired = { .v[19] = 1 };

	CHECK(atomic_compare_exchange_strong(&large, &expected, desired));
	CHECK(!atomic_compare_exchange_strong(&large, &expected, desired) && expected.v[19] == 1);
	expected = atomic_exchange(&large, (struct large){});
	CHECK(expected.v[19] == 1);
	wide += (__int128)1 << 100;
	real += 1.5;
	real++;
	CHECK(wide >> 100 == 1 && real == 2.5);
	CHECK(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
}

struct command { int (*run)(int count); long argument; };
#define COMMAND(name, n) __attribute__((used, section("commands"))) \
	static const struct command name = { duff, n }
COMMAND(one, 1);
COMMAND(four, 4);
extern const struct command __start_commands[], __stop_commands[];

extern int missing(void) __attribute__((weak));
int original(void) { return 9; }
int other_name(void) __attribute__((alias("original")));

static void linkage(void)
{
	int total = 0;

	for (const struct command *command = __start_commands; command < __stop_commands; command++)
		total += command->run(command->argument);
	CHECK(total == 100 + 211);
	CHECK(!missing);
	CHECK(OPAQUE(&other_name) == original && other_name() == 9);
}

static void release(int *value)
{
	note(*value);
}

int main(void)
{
	static const unsigned char code[] = { 0, 1, 0, 1, 1, 2 };

	CHECK(!strcmp(order, "abc"));
	atexit(at_exit);
	{
		__attribute__((cleanup(release))) int guard = 'd';

		__asm__ volatile("" : "+r"(guard) : : "memory");
	}
	CHECK(order[3] == 'd');
	CHECK(OPAQUE((char)200) < 0);
	CHECK(recurse_with_vla(40) == 34440);
	vla_in_loop();
	over_aligned();
	CHECK(interpret(OPAQUE(&code[0])) == 36);
	CHECK(duff(OPAQUE(8)) == 332);
	results();
	callbacks();
	atomics();
	linkage();
	puts("main");
	return 0;
}
