/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for objects that die in about the order of their birth. */
#ifndef _POPCORN_MVX_HOLD_ARENA_H
#define _POPCORN_MVX_HOLD_ARENA_H

#include <linux/llist.h>

/**
 * struct mvx_arena - chunks that are filled in turn, and used again once empty
 * @filling: the one that is being filled, or NULL.
 * @spare: the empty ones.
 * @nr_spare: how many.
 *
 * Those who allocate must take turns. Anyone may free.
 */
struct mvx_arena {
	struct mvx_chunk *filling;
	struct llist_head spare;
	atomic_t nr_spare;
};

void *mvx_arena_alloc(struct mvx_arena *arena, size_t size);
void mvx_arena_free(void *object);
void mvx_arena_destroy(struct mvx_arena *arena);

#endif /* _POPCORN_MVX_HOLD_ARENA_H */
