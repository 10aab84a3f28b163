// SPDX-License-Identifier: GPL-2.0
/*
 * The link's receiver puts each batch together again as it comes, so nothing else on a follower
 * knows of the cache. Its allocations are small and must not fail: the leader counts on the slots.
 */

#include <linux/slab.h>
#include <linux/xarray.h>

#include "link/link.h"
#include "mvx/cache/unpack.h"

#define GFP_SLOT	(GFP_KERNEL | __GFP_NOFAIL)

struct slot {
	void *bytes;
	u16 len;
};

static void free_slot(struct mvx_cache *cache, struct slot *slot)
{
	if (!slot)
		return;
	kfree(slot->bytes);
	kfree(slot);
	WRITE_ONCE(cache->count, cache->count - 1);
}

static void clear(struct mvx_cache *cache)
{
	unsigned long index;
	struct slot *slot;

	xa_for_each(cache->state, index, slot)
		free_slot(cache, slot);
	xa_destroy(cache->state);
	kfree(cache->state);
}

static void ask_to_shrink(struct mvx_cache *cache, unsigned int count)
{
	struct mvx_msg_shrink msg = { .count = count };

	link_send(cache->link, LINK_CHANNEL_MVX, MVX_MSG_SHRINK, &msg, sizeof(msg));
}

struct mvx_caches mvx_received_pieces = {
	.name = "popcorn-received",
	.shrink = ask_to_shrink,
	.clear = clear,
};

/* Returns 0 or -EPROTO. */
int mvx_receive_forget(struct link *link, const struct mvx_msg *msg, size_t len)
{
	struct mvx_cache *cache __free(mvx_cache_unlock) = mvx_cache_lock(&mvx_received_pieces, link);
	const u16 *slots = (const void *)(msg + 1);

	if (len % sizeof(*slots))
		return -EPROTO;
	for (; cache && cache->state && (const void *)slots < (const void *)msg + len; slots++)
		free_slot(cache, xa_erase(cache->state, *slots));
	return 0;
}

static void store(struct mvx_cache *cache, u16 index, const void *bytes, u16 len)
{
	struct slot *slot = kmalloc(sizeof(*slot), GFP_SLOT);

	*slot = (struct slot){ kmemdup(bytes, len, GFP_SLOT | __GFP_RECLAIMABLE), len };
	WRITE_ONCE(cache->count, cache->count + 1);
	free_slot(cache, xa_store(cache->state, index, slot, GFP_SLOT));
}

/* The slot that @step ends with, whose new bytes are at @bytes; or NULL if there is none. */
static const struct slot *slot_of(struct mvx_cache *cache, const struct mvx_step *step,
				  const void *bytes)
{
	u16 index = step->slot & ~MVX_STEP_NEW;
	const struct slot *slot;

	if (index >= MVX_CACHE_SLOTS || step->len > PAGE_SIZE)
		return NULL;
	if (step->slot & MVX_STEP_NEW)
		store(cache, index, bytes, step->len);
	slot = xa_load(cache->state, index);
	return slot && slot->len >= step->len ? slot : NULL;
}

/**
 * mvx_unpack - turn a PACKED message into a BATCH, in the cache's scratch
 * @cache: the link's, locked.
 * @msg: the message.
 * @len: its size.
 *
 * Return: the size of the batch, -EPROTO, or -ENOMEM with the slots up to date all the same.
 */
long mvx_unpack(struct mvx_cache *cache, const struct mvx_msg *msg, size_t len)
{
	const void *next = msg + 1, *end = (const void *)msg + len;
	void *batch = mvx_cache_scratch(cache);
	size_t done = sizeof(*msg), sent;
	const struct slot *slot;
	struct mvx_step step;

	if (unlikely(!cache->state)) {
		cache->state = kmalloc(sizeof(struct xarray), GFP_SLOT);
		xa_init(cache->state);
	}

	for (; end - next >= sizeof(step); next += sent, done += step.literal + step.len) {
		memcpy(&step, next, sizeof(step));
		next += sizeof(step);
		sent = (size_t)step.literal + (step.slot & MVX_STEP_NEW ? step.len : 0);
		if (sent > end - next || done + step.literal + step.len > MVX_MAX_PACKED)
			return -EPROTO;
		slot = step.len ? slot_of(cache, &step, next + step.literal) : NULL;
		if (step.len && !slot)
			return -EPROTO;
		if (batch)
			memcpy(batch + done, next, step.literal);
		if (batch && slot)
			memcpy(batch + done + step.literal, slot->bytes, step.len);
	}
	if (next != end)
		return -EPROTO;
	if (!batch)
		return -ENOMEM;
	memcpy(batch, msg, sizeof(*msg));
	return done;
}
