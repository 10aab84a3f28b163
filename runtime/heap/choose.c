// SPDX-License-Identifier: MIT
/*
 * malloc() and its family. A follower under MVX gets the hardened heap, and every
 * other process musl's. All are weak, so that a program may bring its own.
 */

#define _GNU_SOURCE
#include <elf.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "atomic.h"
#include "heap.h"
#include "libc.h"

/* The value of an AT_IGNORE entry in a follower's auxiliary vector, as in <linux/popcorn.h>. */
#define POPCORN_AUX_FOLLOWER 0x504f5046

#define LARGEST_PAGE 65536

/* In a follower, a page of this becomes read-only, so that no stray write can undo the choice. */
static _Alignas(LARGEST_PAGE) union {
	uint64_t secret;	/* 0 for musl's heap */
	char page[LARGEST_PAGE];
} choice;

/* The mark is wiped, so that the program sees the vector that a leader would. */
static bool take_follower_mark(void)
{
	for (size_t *entry = libc.auxv; entry[0]; entry += 2) {
		if (entry[0] == AT_IGNORE && entry[1] == POPCORN_AUX_FOLLOWER) {
			entry[1] = 0;
			return true;
		}
	}
	return false;
}

static bool test_mode(void)
{
	const char *value = secure_getenv("POPCORN_TEST_FOLLOWER_HEAP");

	return value && *value && *value != '0';
}

/* Before any constructor of the program. It must make no call that MVX compares. */
__attribute__((constructor(0))) static void choose_heap(void)
{
	uint64_t random[2];

	if (!take_follower_mark() && !test_mode())
		return;
	/* The first half alone is the stack protector's canary. */
	memcpy(random, (void *)__getauxval(AT_RANDOM), sizeof(random));
	choice.secret = (random[0] ^ random[1]) | 1;
	if (__mprotect(&choice, libc.page_size, PROT_READ))
		a_crash();
}

weak void *malloc(size_t size)
{
	if (choice.secret)
		return __popcorn_follower_alloc(choice.secret, HEAP_UNIT, size);
	return __libc_malloc(size);
}

weak void *calloc(size_t count, size_t size)
{
	size_t total;

	if (!choice.secret)
		return __libc_calloc(count, size);
	if (__builtin_mul_overflow(count, size, &total))
		total = SIZE_MAX;
	return __popcorn_follower_calloc(choice.secret, total);
}

weak void *realloc(void *block, size_t size)
{
	if (choice.secret)
		return __popcorn_follower_realloc(choice.secret, block, size);
	return __libc_realloc(block, size);
}

weak void free(void *block)
{
	if (choice.secret)
		__popcorn_follower_free(choice.secret, block);
	else
		__libc_free(block);
}

weak void *aligned_alloc(size_t align, size_t size)
{
	/* musl has the error for an alignment that is no power of two. */
	if (!choice.secret || (align & (align - 1)))
		return __popcorn_plain_aligned_alloc(align, size);
	return __popcorn_follower_alloc(choice.secret, align > HEAP_UNIT ? align : HEAP_UNIT, size);
}

weak size_t malloc_usable_size(void *block)
{
	if (choice.secret)
		return __popcorn_follower_usable_size(choice.secret, block);
	return __popcorn_plain_usable_size(block);
}
