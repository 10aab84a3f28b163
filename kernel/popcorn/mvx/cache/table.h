/* SPDX-License-Identifier: GPL-2.0 */
/* What either end keeps for the cache of one link. */
#ifndef _POPCORN_MVX_CACHE_TABLE_H
#define _POPCORN_MVX_CACHE_TABLE_H

#include <linux/mutex.h>
#include <linux/workqueue.h>
#include <uapi/linux/popcorn.h>

struct link;
struct mvx_caches;

/**
 * struct mvx_cache - one end of the cache of a link
 * @all: the table that it is in.
 * @surplus: how many pieces the kernel has asked to have back.
 * @shrink: sees to that.
 * @lock: covers the rest, and orders the messages that change the cache.
 * @link: the one that it is for, or NULL.
 * @count: how many pieces it has. May be read without the lock.
 * @state: the end's own, or NULL.
 * @scratch: room for a batch, or NULL.
 */
struct mvx_cache {
	struct mvx_caches *all;
	atomic_t surplus;
	struct work_struct shrink;
	struct mutex lock;	/* see above */
	struct link *link;
	unsigned int count;
	void *state;
	void *scratch;
};

/**
 * struct mvx_caches - a node's ends of one kind
 * @name: of its shrinker.
 * @shrink: see to it that @cache loses @count pieces.
 * @clear: free its state.
 * @lock_class: a leader takes its lock under a stream's, and a follower the other way round.
 * @shrinker: the kernel's way to ask for memory.
 * @nodes: by the id of the peer.
 */
struct mvx_caches {
	const char *name;
	void (*shrink)(struct mvx_cache *cache, unsigned int count);
	void (*clear)(struct mvx_cache *cache);
	struct lock_class_key lock_class;
	struct shrinker *shrinker;
	struct mvx_cache nodes[POPCORN_MAX_NODES];
};

int mvx_caches_init(struct mvx_caches *all);
void mvx_caches_exit(struct mvx_caches *all);
void mvx_caches_link_down(struct mvx_caches *all, struct link *link);
unsigned long mvx_caches_count(const struct mvx_caches *all);

struct mvx_cache *mvx_cache_lock(struct mvx_caches *all, struct link *link);
void *mvx_cache_scratch(struct mvx_cache *cache);

static inline void mvx_cache_unlock(struct mvx_cache *cache)
{
	if (cache)
		mutex_unlock(&cache->lock);
}

DEFINE_FREE(mvx_cache_unlock, struct mvx_cache *, mvx_cache_unlock(_T))

#endif /* _POPCORN_MVX_CACHE_TABLE_H */
