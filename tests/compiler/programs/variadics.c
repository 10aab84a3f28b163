// SPDX-License-Identifier: GPL-2.0
#include "check.h"
#include <complex.h>
#include <stdarg.h>

struct small { char c[3]; };
struct words { long a, b; };
struct floats { float x, y, z; };
struct doubles { double d[4]; };
struct wide { __int128 n; };
struct large { long v[9]; };
typedef int quad __attribute__((vector_size(16)));

NOINLINE void every_type(int count, ...)
{
	va_list list;

	va_start(list, count);
	while (count--) {
		CHECK(va_arg(list, int) == -1);
		CHECK(va_arg(list, long double) == 2.5L);
		point();
		CHECK(va_arg(list, struct small).c[2] == 3);
		CHECK(va_arg(list, __int128) == (__int128)4 << 70);
		CHECK(va_arg(list, struct words).b == 5);
		CHECK(va_arg(list, struct floats).z == 6);
		point();
		CHECK(va_arg(list, struct doubles).d[3] == 7);
		CHECK(va_arg(list, double) == 8);
		CHECK(va_arg(list, struct wide).n == 9);
		CHECK(va_arg(list, struct large).v[8] == 10);
		CHECK(va_arg(list, quad)[3] == 11);
		CHECK(va_arg(list, float complex) == 12 * I);
		CHECK(va_arg(list, long double complex) == 13 * I);
		CHECK(!strcmp(va_arg(list, char *), "end"));
	}
	va_end(list);
}

NOINLINE long sum_list(int count, va_list list)
{
	long sum = 0;

	while (count--)
		sum += va_arg(list, long);
	return sum;
}

NOINLINE long sum_twice(int count, ...)
{
	va_list list, copy;
	long sum;

	va_start(list, count);
	va_copy(copy, list);
	sum = sum_list(count, list) + sum_list(count, copy);
	va_end(copy);
	va_end(list);
	return sum;
}

#define ALL -1, 2.5L, (struct small){{1, 2, 3}}, (__int128)4 << 70, (struct words){0, 5},	\
	(struct floats){0, 0, 6}, (struct doubles){{0, 0, 0, 7}}, 8.0f, (struct wide){9},	\
	(struct large){.v[8] = 10}, (quad){0, 0, 0, 11}, (float complex)(12 * I),		\
	(long double complex)(13 * I), "end"

int main(void)
{
	long (*volatile through_pointer)(int, ...) = sum_twice;

	every_type(2, ALL, ALL);
	CHECK(sum_twice(0) == 0);
	CHECK(through_pointer(12, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L, 11L, 12L) == 156);
	printf("%d %s %5.2f %Lg %c %lld\n", -7, "text", 3.14159, 0.125L, 'x', 1LL << 60);
	printf("%2$s %1$d\n", 1, "positional");
	return 0;
}
