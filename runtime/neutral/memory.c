// SPDX-License-Identifier: MIT
/*
 * The block functions, 16 bytes at a time. musl's portable ones move words or
 * bytes. All are weak, so that a program may define any of them itself.
 */

#include <stdint.h>
#include <string.h>

#include "boundary.h"

#define INLINE static inline __attribute__((always_inline))
#define BLOCK ((size_t)16)

typedef unsigned char block __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t word __attribute__((aligned(1), may_alias));
typedef uint32_t half_word __attribute__((aligned(1), may_alias));

#define AT(type, pointer) (*(type *)(pointer))

/* Everything is loaded before anything is stored, so the ranges may overlap. */
#define MOVE_ENDS(type, to, from, size) do {					\
	type first = AT(type, from);						\
	type last = AT(type, (from) + (size) - sizeof(type));			\
	AT(type, to) = first;							\
	AT(type, (to) + (size) - sizeof(type)) = last;				\
} while (0)

struct pair {
	block low, high;
} __attribute__((may_alias));

INLINE void move_short(unsigned char *to, const unsigned char *from, size_t size)
{
	if (size > 2 * BLOCK) {
		MOVE_ENDS(struct pair, to, from, size);
	} else if (size >= BLOCK) {
		MOVE_ENDS(block, to, from, size);
	} else if (size >= sizeof(word)) {
		MOVE_ENDS(word, to, from, size);
	} else if (size >= sizeof(half_word)) {
		MOVE_ENDS(half_word, to, from, size);
	} else if (size) {
		unsigned char middle = from[size / 2];

		MOVE_ENDS(unsigned char, to, from, size);
		to[size / 2] = middle;
	}
}

INLINE void *move(void *to, const void *from, size_t size)
{
	if (size > 4 * BLOCK)
		return __popcorn_move_long(to, from, size);
	move_short(to, from, size);
	return to;
}

weak void *memmove(void *to, const void *from, size_t size)
{
	return move(to, from, size);
}

weak void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	return move(to, from, size);
}

weak void *memset(void *destination, int value, size_t size)
{
	unsigned char *to = destination, byte = value;
	word bytes = byte * UINT64_C(0x0101010101010101);

	if (size >= BLOCK) {
		block all = (block){} + byte;
		size_t i = BLOCK - (uintptr_t)to % BLOCK;

		AT(block, to) = all;
		for (; i + 2 * BLOCK <= size; i += 2 * BLOCK) {
			AT(block, to + i) = all;
			AT(block, to + i + BLOCK) = all;
		}
		if (i + BLOCK <= size)
			AT(block, to + i) = all;
		AT(block, to + size - BLOCK) = all;
	} else if (size >= sizeof(word)) {
		AT(word, to) = bytes;
		AT(word, to + size - sizeof(word)) = bytes;
	} else if (size >= sizeof(half_word)) {
		AT(half_word, to) = bytes;
		AT(half_word, to + size - sizeof(half_word)) = bytes;
	} else if (size) {
		to[0] = byte;
		to[size / 2] = byte;
		to[size - 1] = byte;
	}
	return to;
}

weak int memcmp(const void *left, const void *right, size_t size)
{
	const unsigned char *a = left, *b = right;
	size_t i = 0;

	for (; i + sizeof(word) <= size; i += sizeof(word)) {
		word difference = AT(word, a + i) ^ AT(word, b + i);

		if (difference) {
			i += __builtin_ctzll(difference) / 8;
			return a[i] - b[i];
		}
	}
	for (; i < size; i++)
		if (a[i] != b[i])
			return a[i] - b[i];
	return 0;
}
