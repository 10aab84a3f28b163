// SPDX-License-Identifier: GPL-2.0
/* A cache lasts as long as its link, and gives way when either node is short of memory. */

#include <linux/shrinker.h>
#include <linux/slab.h>

#include "link/link.h"
#include "mvx/cache/table.h"
#include "mvx/limits.h"

#define for_each_cache(cache, all) \
	for ((cache) = (all)->nodes; (cache) < (all)->nodes + POPCORN_MAX_NODES; (cache)++)

static void clear(struct mvx_cache *cache)
{
	if (cache->state)
		cache->all->clear(cache);
	kvfree(cache->scratch);
	cache->scratch = NULL;
	cache->state = NULL;
	cache->link = NULL;
	WRITE_ONCE(cache->count, 0);
}

/* Returns NULL if the link is down. Its successor can be up before the clients have heard so. */
struct mvx_cache *mvx_cache_lock(struct mvx_caches *all, struct link *link)
{
	struct mvx_cache *cache = &all->nodes[link_node(link)];

	mutex_lock(&cache->lock);
	if (unlikely(!link_is_up(link))) {
		mutex_unlock(&cache->lock);
		return NULL;
	}
	if (unlikely(cache->link != link)) {
		clear(cache);
		cache->link = link;
	}
	return cache;
}

void mvx_caches_link_down(struct mvx_caches *all, struct link *link)
{
	struct mvx_cache *cache = &all->nodes[link_node(link)];

	guard(mutex)(&cache->lock);
	if (cache->link == link)
		clear(cache);
}

/* MVX_MAX_PACKED bytes, or NULL. */
void *mvx_cache_scratch(struct mvx_cache *cache)
{
	lockdep_assert_held(&cache->lock);
	if (unlikely(!cache->scratch))
		cache->scratch = kvmalloc(MVX_MAX_PACKED, GFP_KERNEL | __GFP_NOWARN);
	return cache->scratch;
}

unsigned long mvx_caches_count(const struct mvx_caches *all)
{
	const struct mvx_cache *cache;
	unsigned long count = 0;

	for_each_cache(cache, all)
		count += READ_ONCE(cache->count);
	return count;
}

static void shrink_work(struct work_struct *work)
{
	struct mvx_cache *cache = container_of(work, struct mvx_cache, shrink);
	unsigned int count;

	guard(mutex)(&cache->lock);
	count = atomic_xchg(&cache->surplus, 0);
	if (cache->state && count)
		cache->all->shrink(cache, count);
}

static unsigned int spare(const struct mvx_cache *cache)
{
	return max((int)READ_ONCE(cache->count) - atomic_read(&cache->surplus), 0);
}

static unsigned long count_objects(struct shrinker *shrinker, struct shrink_control *control)
{
	struct mvx_caches *all = shrinker->private_data;
	const struct mvx_cache *cache;
	unsigned long count = 0;

	for_each_cache(cache, all)
		count += spare(cache);
	return count ?: SHRINK_EMPTY;
}

/* The other end has to be told, which reclaim cannot wait for. */
static unsigned long scan_objects(struct shrinker *shrinker, struct shrink_control *control)
{
	struct mvx_caches *all = shrinker->private_data;
	struct mvx_cache *cache, *largest = all->nodes;
	unsigned int count;

	for_each_cache(cache, all)
		if (spare(cache) > spare(largest))
			largest = cache;
	count = min_t(unsigned long, spare(largest), control->nr_to_scan);
	atomic_add(count, &largest->surplus);
	queue_work(system_highpri_wq, &largest->shrink);
	return count ?: SHRINK_STOP;
}

int mvx_caches_init(struct mvx_caches *all)
{
	struct mvx_cache *cache;

	for_each_cache(cache, all) {
		cache->all = all;
		mutex_init(&cache->lock);
		lockdep_set_class(&cache->lock, &all->lock_class);
		INIT_WORK(&cache->shrink, shrink_work);
	}
	all->shrinker = shrinker_alloc(0, "%s", all->name);
	if (!all->shrinker)
		return -ENOMEM;
	all->shrinker->count_objects = count_objects;
	all->shrinker->scan_objects = scan_objects;
	all->shrinker->private_data = all;
	shrinker_register(all->shrinker);
	return 0;
}

/* Every link has gone down. */
void mvx_caches_exit(struct mvx_caches *all)
{
	struct mvx_cache *cache;

	shrinker_free(all->shrinker);
	for_each_cache(cache, all)
		cancel_work_sync(&cache->shrink);
}
