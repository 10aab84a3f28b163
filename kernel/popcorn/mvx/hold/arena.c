// SPDX-License-Identifier: GPL-2.0
/* An arena, so that a stream in its steady state holds output without allocating. */

#include <linux/refcount.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "mvx/hold/arena.h"

#define CHUNK_SIZE	SZ_32K
/* Enough for a busy server. What a burst needs beyond that goes back afterwards. */
#define MAX_SPARE	8

/**
 * struct mvx_chunk - a run of objects, each after a pointer back to here
 * @arena: where it goes once empty, or NULL if it was made for one large object.
 * @node: in the arena's spare ones.
 * @users: its objects, and the arena while it is being filled.
 * @used: bytes of @data.
 * @data: the objects.
 */
struct mvx_chunk {
	struct mvx_arena *arena;
	struct llist_node node;
	refcount_t users;
	size_t used;
	u8 data[];
};

#define CAPACITY	(CHUNK_SIZE - sizeof(struct mvx_chunk))

static void chunk_put(struct mvx_chunk *chunk)
{
	if (!chunk || !refcount_dec_and_test(&chunk->users))
		return;
	if (chunk->arena && atomic_add_unless(&chunk->arena->nr_spare, 1, MAX_SPARE))
		llist_add(&chunk->node, &chunk->arena->spare);
	else
		kvfree(chunk);
}

static struct mvx_chunk *chunk_get(struct mvx_arena *arena, size_t capacity)
{
	struct llist_node *spare = arena ? llist_del_first(&arena->spare) : NULL;
	struct mvx_chunk *chunk;

	if (spare)
		atomic_dec(&arena->nr_spare);
	chunk = spare ? llist_entry(spare, struct mvx_chunk, node) :
		kvmalloc(struct_size(chunk, data, capacity), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (chunk) {
		chunk->arena = arena;
		chunk->used = 0;
		refcount_set(&chunk->users, 1);
	}
	return chunk;
}

void *mvx_arena_alloc(struct mvx_arena *arena, size_t size)
{
	struct mvx_chunk *chunk = arena->filling, **header;

	size = sizeof(*header) + ALIGN(size, sizeof(*header));
	if (size > CAPACITY) {
		chunk = chunk_get(NULL, size);
	} else {
		if (!chunk || chunk->used + size > CAPACITY) {
			chunk_put(chunk);
			chunk = chunk_get(arena, CAPACITY);
			arena->filling = chunk;
		}
		if (chunk)
			refcount_inc(&chunk->users);
	}
	if (!chunk)
		return NULL;

	header = (void *)chunk->data + chunk->used;
	*header = chunk;
	chunk->used += size;
	return header + 1;
}

void mvx_arena_free(void *object)
{
	chunk_put(((struct mvx_chunk **)object)[-1]);
}

/* Every object has been freed. */
void mvx_arena_destroy(struct mvx_arena *arena)
{
	struct mvx_chunk *chunk, *next;

	chunk_put(arena->filling);
	llist_for_each_entry_safe(chunk, next, llist_del_all(&arena->spare), node)
		kvfree(chunk);
}
