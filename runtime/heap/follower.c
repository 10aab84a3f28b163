// SPDX-License-Identifier: MIT
/*
 * A follower's heap. A correct program cannot tell it from the leader's, but one
 * that strays from a block meets other bytes here, and so diverges. Each block
 * lies inside one of musl's:
 *
 *	gap of random length, header, the block, spare room, tail
 *
 * The gap also picks musl's size class, which changes the order of the blocks.
 * All but the header is filled with noise, and again when the block is freed.
 * Freed blocks wait in a quarantine. There is no lock, so fork() needs no help.
 */

#define _GNU_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "atomic.h"
#include "heap.h"
#include "libc.h"

#define GAP_LENGTHS 16
#define TAIL HEAP_UNIT
#define SMALL 1024

/* From this size on musl maps each block afresh, so the leader's too holds only zeroes. */
#define LARGE 131052

/* musl's own limit. */
#define LARGEST_ALIGN ((size_t)1 << 34)

struct header {
	uint64_t size : 48;
	uint64_t spare : 16;	/* bytes that realloc() may add in place */
	uint32_t units;		/* from the start of musl's block to ours */
	uint32_t check;
};

#define LARGEST_SIZE ((size_t)1 << 47)

struct quarantine {
	size_t length;
	void **slots;
	size_t next;
};

#define QUARANTINE(n) { .length = (n), .slots = (void *[n]){} }

/* For small, middling and large blocks. A large one keeps only its addresses. */
static struct quarantine quarantines[] = { QUARANTINE(4096), QUARANTINE(64), QUARANTINE(8) };

/* SplitMix64's finalizer. It need not be strong, as no follower's output leaves the node. */
static uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

static uint64_t draw(uint64_t secret)
{
	static uint64_t count;
	uint64_t step = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);

	return mix(secret + step * 0x9e3779b97f4a7c15);
}

/* Noise has the top bit of every byte set: it is not zero, not text and not an address. */
static void fill(uint64_t secret, char *start, size_t size)
{
	uint64_t noise = draw(secret) | 0x8080808080808080;
	size_t at = 0;

	for (; at + sizeof(noise) <= size; at += sizeof(noise))
		__builtin_memcpy(start + at, &noise, sizeof(noise));
	for (; at < size; at++, noise >>= 8)
		start[at] = (char)noise;
}

static uint32_t check_of(uint64_t secret, const struct header *header)
{
	uint64_t sizes = (uint64_t)header->size << 16 | header->spare;

	return mix(mix(secret ^ (uintptr_t)header ^ sizes) + header->units);
}

static void set_header(uint64_t secret, char *block, size_t offset, size_t size, size_t spare)
{
	struct header *header = (struct header *)block - 1;

	*header = (struct header){ .size = size, .spare = spare, .units = offset / HEAP_UNIT };
	header->check = check_of(secret, header);
}

/* Ends the program if @block was never allocated, is free, or was overrun from below. */
static struct header header_of(uint64_t secret, void *block)
{
	const struct header *header = (struct header *)block - 1;

	if (header->check != check_of(secret, header))
		a_crash();
	return *header;
}

/* Puts @outer in the slot, and frees what waited there. */
static void displace(void **slot, void *outer)
{
	__libc_free(__atomic_exchange_n(slot, outer, __ATOMIC_ACQ_REL));
}

static void empty_quarantines(void)
{
	for (size_t kind = 0; kind < sizeof(quarantines) / sizeof(*quarantines); kind++)
		for (size_t i = 0; i < quarantines[kind].length; i++)
			displace(&quarantines[kind].slots[i], NULL);
}

/* As realloc(). What waits in quarantine must not make a follower fail where its leader did not. */
static char *from_musl(char *outer, size_t size)
{
	int saved = errno;
	char *result = __libc_realloc(outer, size);

	if (result)
		return result;
	empty_quarantines();
	errno = saved;
	return __libc_realloc(outer, size);
}

static void *allocate(uint64_t secret, size_t align, size_t size, size_t spare)
{
	size_t offset = draw(secret) % GAP_LENGTHS * HEAP_UNIT + sizeof(struct header);
	char *outer;

	if (size >= LARGEST_SIZE || align > LARGEST_ALIGN) {
		errno = ENOMEM;
		return NULL;
	}
	outer = from_musl(NULL, offset + align - HEAP_UNIT + size + spare + TAIL);
	if (!outer)
		return NULL;
	fill(secret, outer, offset);
	offset += -(uintptr_t)(outer + offset) & (align - 1);
	set_header(secret, outer + offset, offset, size, spare);
	if (size < LARGE)
		fill(secret, outer + offset, size);
	fill(secret, outer + offset + size, spare + TAIL);
	return outer + offset;
}

void *__popcorn_follower_alloc(uint64_t secret, size_t align, size_t size)
{
	return allocate(secret, align, size, 0);
}

void *__popcorn_follower_calloc(uint64_t secret, size_t size)
{
	void *block = allocate(secret, HEAP_UNIT, size, 0);

	return block && size < LARGE ? memset(block, 0, size) : block;
}

/* Gives a large block's whole pages back, and fills what precedes them. */
static void discard(uint64_t secret, char *block, size_t size)
{
	size_t page = libc.page_size, head = -(uintptr_t)block & (page - 1);
	int saved = errno;

	fill(secret, block, head);
	__madvise(block + head, (size - head) & -page, MADV_DONTNEED);
	errno = saved;
}

void __popcorn_follower_free(uint64_t secret, void *block)
{
	struct quarantine *quarantine;
	struct header header;
	size_t slot;

	if (!block)
		return;
	header = header_of(secret, block);
	((struct header *)block)[-1].check = ~header.check;
	if (header.size < LARGE)
		fill(secret, block, header.size);
	else
		discard(secret, block, header.size);

	quarantine = &quarantines[(header.size > SMALL) + (header.size >= LARGE)];
	slot = __atomic_fetch_add(&quarantine->next, 1, __ATOMIC_RELAXED);
	displace(&quarantine->slots[slot % quarantine->length],
		 (char *)block - header.units * HEAP_UNIT);
}

/* By remapping, as the leader does; a copy at each step could take longer than the timeout. */
static void *resize_large(uint64_t secret, char *block, struct header old, size_t size)
{
	size_t offset = old.units * HEAP_UNIT;
	char *outer = from_musl(block - offset, offset + size + TAIL);

	if (!outer)
		return NULL;
	set_header(secret, outer + offset, offset, size, 0);
	fill(secret, outer + offset + size, TAIL);
	return outer + offset;
}

void *__popcorn_follower_realloc(uint64_t secret, void *block, size_t size)
{
	struct header old;
	size_t room;
	void *moved;

	if (!block)
		return allocate(secret, HEAP_UNIT, size, 0);
	old = header_of(secret, block);
	if (old.size >= LARGE && size >= LARGE && size < LARGEST_SIZE)
		return resize_large(secret, block, old, size);

	/* A block moves whenever it can afford to, so that a stale pointer to it shows. */
	room = (size_t)old.size + old.spare;
	if (size > SMALL && size < LARGE && size <= room && room - size <= size / 4) {
		set_header(secret, block, old.units * HEAP_UNIT, size, room - size);
		return block;
	}
	moved = allocate(secret, HEAP_UNIT, size, size > SMALL && size < LARGE ? size / 8 : 0);
	if (!moved)
		return NULL;
	memcpy(moved, block, size < old.size ? size : old.size);
	__popcorn_follower_free(secret, block);
	return moved;
}

size_t __popcorn_follower_usable_size(uint64_t secret, void *block)
{
	return block ? header_of(secret, block).size : 0;
}
