/* SPDX-License-Identifier: GPL-2.0 */
/* An arena: guarded chunks of physical memory for one kind of page. */
#ifndef _POPCORN_ISOLATE_ARENA_H
#define _POPCORN_ISOLATE_ARENA_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "isolate/charge.h"

struct page;

/**
 * struct arena_owner - what must outlive an arena's units
 * @pins: each unit has one.
 * @release: runs, in any context, when the last has gone.
 */
struct arena_owner {
	struct kref pins;
	void (*release)(struct kref *pins);
};

static inline void arena_owner_pin(struct arena_owner *owner)
{
	kref_get(&owner->pins);
}

static inline void arena_owner_unpin(struct arena_owner *owner)
{
	kref_put(&owner->pins, owner->release);
}

/**
 * struct arena - units of one owner, the open ones surrounded by guards
 * @owner: what it is a part of.
 * @guard: the width of a guard, in units.
 * @grow_lock: held to open units. It nests inside the mmap and VMA locks, and
 *	       giving pages back never needs it.
 * @lock: covers the rest, and is taken in any context.
 * @partial: open units with both used and idle pages.
 * @empty: open units with no page in use, the most recently used first.
 * @edges: guards that are worth trying to open, the most promising first.
 * @nr_units: all units.
 * @nr_open: those that are open.
 * @nr_empty: those on @empty.
 * @nr_used: the pages that are in use.
 * @spare: see %SPARE_DATA_UNITS; 0 once nothing more will be asked for.
 */
struct arena {
	struct arena_owner *owner;
	unsigned int guard;
	struct mutex grow_lock;	/* see above */
	spinlock_t lock;	/* see above */
	struct list_head partial;
	struct list_head empty;
	struct list_head edges;
	unsigned long nr_units;
	unsigned long nr_open;
	unsigned long nr_empty;
	unsigned long nr_used;
	unsigned int spare;
};

/* In pages. */
struct arena_usage {
	unsigned long used;
	unsigned long slack;
	unsigned long guards;
};

void arena_init(struct arena *arena, struct arena_owner *owner, unsigned int guard,
		unsigned int spare);
void arena_retire(struct arena *arena);

struct page *arena_alloc(struct arena *arena, unsigned int order, bool zero);
int arena_grow(struct arena *arena, const struct payer *payer);
void arena_free(struct page *page);

struct arena_usage arena_usage(struct arena *arena);
bool arena_owns_frame(struct arena *arena, unsigned long pfn, bool *idle);

#endif /* _POPCORN_ISOLATE_ARENA_H */
