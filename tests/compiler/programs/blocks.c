// SPDX-License-Identifier: GPL-2.0
/* The runtime's own block functions and strcmp(), at every small size, alignment and overlap. */
#include "check.h"

#include <sys/mman.h>

#define ROOM 660
#define LONGEST 270

static unsigned char actual[ROOM], expected[ROOM];

static void reset(void)
{
	for (int i = 0; i < ROOM; i++)
		actual[i] = expected[i] = i % 251 + 1;
}

static void compare(void)
{
	unsigned char differences = 0;

	for (int i = 0; i < ROOM; i++)
		differences |= actual[i] ^ expected[i];
	CHECK(!differences);
}

static void moved(void *(*move)(void *, const void *, size_t), int to, int from, int size)
{
	reset();
	for (int i = 0; i < size; i++)
		expected[to + i] = (from + i) % 251 + 1;
	CHECK(OPAQUE(move)(actual + to, actual + from, size) == actual + to);
	compare();
}

static void filled(int to, int size)
{
	reset();
	for (int i = 0; i < size; i++)
		expected[to + i] = 0xfe;
	CHECK(OPAQUE(&memset)(actual + to, -2, size) == actual + to);
	compare();
}

static void compared(int start, int size)
{
	reset();
	actual[start + size] = 0;
	CHECK(!OPAQUE(&memcmp)(actual + start, expected + start, size));
	for (int i = size - 1; i >= 0; i--) {
		actual[start + i] = i % 2 ? 0 : 255;
		CHECK((OPAQUE(&memcmp)(actual + start, expected + start, size) < 0) == i % 2);
	}
}

/* Two pages, and then none: each string ends @gap bytes before a page does. */
static void strings(char *end, size_t page, int length, int gap)
{
	char *a = end - length - 1 - gap, *b = end - page - length / 2 - gap;

	memset(a, 'x', length + 1 + gap);
	memset(b, 'y', 2 * length + 20);
	memset(b, 'x', length);
	a[length] = b[length] = 0;
	CHECK(!OPAQUE(&strcmp)(a, b) && !OPAQUE(&strcmp)(b, a));
	for (int i = length - 1; i >= 0; i--) {
		a[i] = "\xff\x01"[i % 3];
		CHECK((OPAQUE(&strcmp)(a, b) > 0) == !(i % 3) && (OPAQUE(&strcmp)(b, a) < 0) == !(i % 3));
	}
}

int main(void)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED && !mprotect(pages + 2 * page, page, PROT_NONE));
	for (int length = 0; length < 30; length++)
		for (int gap = 0; gap < 10; gap++)
			strings(pages + 2 * page, page, length, gap);
	for (int size = 0; size <= LONGEST; size++) {
		for (int to = 0; to < 70; to += 3) {
			moved(memcpy, to, 345 + to / 2, size);
			moved(memmove, to, 17, size);
			moved(memmove, 40 + to, 3 * to, size);
			filled(to, size);
		}
		compared(size % 9, size);
	}
	puts("done");
	return 0;
}
