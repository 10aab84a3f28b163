/* SPDX-License-Identifier: MIT */
/* The two heaps that malloc() chooses between. */
#ifndef POPCORN_HEAP_H
#define POPCORN_HEAP_H

#include <stddef.h>
#include <stdint.h>

/* The alignment of every block. */
#define HEAP_UNIT ((size_t)16)

/* plain.c: the rest of musl's allocator, beside __libc_malloc() and its like. */
void *__popcorn_plain_aligned_alloc(size_t align, size_t size);
size_t __popcorn_plain_usable_size(void *block);

/* follower.c. @secret is the process's own, and @align a power of two, HEAP_UNIT or more. */
void *__popcorn_follower_alloc(uint64_t secret, size_t align, size_t size);
void *__popcorn_follower_calloc(uint64_t secret, size_t size);
void *__popcorn_follower_realloc(uint64_t secret, void *block, size_t size);
void __popcorn_follower_free(uint64_t secret, void *block);
size_t __popcorn_follower_usable_size(uint64_t secret, void *block);

#endif
