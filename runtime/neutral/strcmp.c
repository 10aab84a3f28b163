// SPDX-License-Identifier: MIT
/* A word at a time; musl's takes a byte. Weak, so that a program may define its own. */

#include <stdint.h>
#include <string.h>

#define SMALLEST_PAGE 4096
#define EACH_BYTE(value) ((value) * UINT64_C(0x0101010101010101))

/* Volatile, as it may reach past the string, though never into another page. */
typedef volatile uint64_t word __attribute__((aligned(1), may_alias));

static int has_room(const unsigned char *at)
{
	return (uintptr_t)at % SMALLEST_PAGE <= SMALLEST_PAGE - sizeof(word);
}

weak __attribute__((noinline)) int strcmp(const char *left, const char *right)
{
	const unsigned char *a = (const void *)left, *b = (const void *)right;

	for (;;) {
		if (has_room(a) && has_room(b)) {
			uint64_t x = *(const word *)a, y = *(const word *)b;
			/* The lowest bit is in the first byte that is zero or differs. */
			uint64_t stop = ((x - EACH_BYTE(1)) & ~x & EACH_BYTE(0x80)) | (x ^ y);

			if (stop) {
				int shift = __builtin_ctzll(stop) & -8;

				return (uint8_t)(x >> shift) - (uint8_t)(y >> shift);
			}
			a += sizeof(word);
			b += sizeof(word);
		} else if (*a != *b || !*a) {
			return *a - *b;
		} else {
			a++;
			b++;
		}
	}
}
