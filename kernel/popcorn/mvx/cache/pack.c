// SPDX-License-Identifier: GPL-2.0
/*
 * A follower's node keeps the pieces of files that it has been sent, in numbered slots. The
 * leader's node keeps the same, and compares what a process has read with that, byte for byte.
 * So a slot's number stands for exactly those bytes, however the file has changed.
 *
 * The leader decides what each slot has, in the order of the link, so a follower never lacks
 * one. Each user has pieces of their own, so that nobody can time another's.
 */

#include <linux/idr.h>
#include <linux/mm.h>
#include <linux/rhashtable.h>

#include "link/link.h"
#include "mvx/cache/pack.h"

/* Of the slots that one FORGET lists. */
#define FORGET_AT_ONCE	256

struct piece {
	struct rhash_head node;
	struct mvx_place place;
	struct list_head lru;
	u16 slot;
	u16 len;
	void *bytes;
};

struct pieces {
	struct rhashtable table;
	struct list_head lru;
	struct ida slots;
};

static const struct rhashtable_params params = {
	.head_offset = offsetof(struct piece, node),
	.key_offset = offsetof(struct piece, place),
	.key_len = sizeof(struct mvx_place),
	.automatic_shrinking = true,
};

/* Returns its slot, which is still taken. */
static u16 drop(struct mvx_cache *cache, struct piece *piece)
{
	struct pieces *pieces = cache->state;
	u16 slot = piece->slot;

	rhashtable_remove_fast(&pieces->table, &piece->node, params);
	list_del(&piece->lru);
	kfree(piece->bytes);
	kfree(piece);
	WRITE_ONCE(cache->count, cache->count - 1);
	return slot;
}

static u16 drop_oldest(struct mvx_cache *cache)
{
	struct pieces *pieces = cache->state;

	return drop(cache, list_first_entry(&pieces->lru, struct piece, lru));
}

static void clear(struct mvx_cache *cache)
{
	struct pieces *pieces = cache->state;

	while (cache->count)
		drop_oldest(cache);
	rhashtable_destroy(&pieces->table);
	ida_destroy(&pieces->slots);
	kfree(pieces);
}

static void shrink(struct mvx_cache *cache, unsigned int count)
{
	struct pieces *pieces = cache->state;
	struct {
		struct mvx_msg msg;
		u16 slots[FORGET_AT_ONCE];
	} forget = {};
	unsigned int n;

	for (count = min(count, cache->count); count; count -= n) {
		for (n = 0; n < min(count, FORGET_AT_ONCE); n++) {
			forget.slots[n] = drop_oldest(cache);
			ida_free(&pieces->slots, forget.slots[n]);
		}
		link_send(cache->link, LINK_CHANNEL_MVX, MVX_MSG_FORGET, &forget,
			  sizeof(forget.msg) + n * sizeof(*forget.slots));
	}
}

struct mvx_caches mvx_sent_pieces = { .name = "popcorn-sent", .shrink = shrink, .clear = clear };

/* Returns 0 or -EPROTO. */
int mvx_receive_shrink(struct link *link, const struct mvx_msg_shrink *msg, size_t len)
{
	struct mvx_cache *cache __free(mvx_cache_unlock) = mvx_cache_lock(&mvx_sent_pieces, link);

	if (len != sizeof(*msg))
		return -EPROTO;
	if (cache && cache->state)
		shrink(cache, min_t(u64, msg->count, cache->count));
	return 0;
}

static bool prepare(struct mvx_cache *cache)
{
	struct pieces *pieces = cache->state;

	if (unlikely(!pieces)) {
		pieces = kmalloc(sizeof(*pieces), GFP_KERNEL);
		if (!pieces || rhashtable_init(&pieces->table, &params)) {
			kfree(pieces);
			return false;
		}
		INIT_LIST_HEAD(&pieces->lru);
		ida_init(&pieces->slots);
		cache->state = pieces;
	}
	return mvx_cache_scratch(cache);
}

/* A piece with no bytes yet, or NULL. */
static struct piece *add(struct mvx_cache *cache, const struct mvx_place *place)
{
	unsigned int limit = min_t(unsigned long, MVX_CACHE_SLOTS, totalram_pages() / MVX_CACHE_SHARE);
	struct piece *piece = kzalloc(sizeof(*piece), GFP_KERNEL | __GFP_NOWARN);
	struct pieces *pieces = cache->state;
	int slot;

	if (!piece)
		return NULL;
	piece->place = *place;
	if (rhashtable_insert_fast(&pieces->table, &piece->node, params)) {
		kfree(piece);
		return NULL;
	}

	slot = cache->count >= limit ? drop_oldest(cache) : ida_alloc(&pieces->slots, GFP_KERNEL);
	piece->slot = slot;
	list_add_tail(&piece->lru, &pieces->lru);
	WRITE_ONCE(cache->count, cache->count + 1);
	if (slot >= 0)
		return piece;
	drop(cache, piece);
	return NULL;
}

/* Returns the step that stands for @bytes, or one with no length if they cannot be kept. */
static struct mvx_step step_for(struct mvx_cache *cache, const struct mvx_place *place,
				const void *bytes, u16 len)
{
	struct pieces *pieces = cache->state;
	struct piece *piece = rhashtable_lookup_fast(&pieces->table, place, params);
	void *copy;

	if (piece)
		list_move_tail(&piece->lru, &pieces->lru);
	if (piece && piece->len >= len && !memcmp(piece->bytes, bytes, len))
		return (struct mvx_step){ .slot = piece->slot, .len = len };

	copy = kmemdup(bytes, len, GFP_KERNEL | __GFP_RECLAIMABLE | __GFP_NORETRY | __GFP_NOWARN);
	if (copy && !piece)
		piece = add(cache, place);
	if (!copy || !piece) {
		kfree(copy);
		return (struct mvx_step){};
	}
	kfree(piece->bytes);
	piece->bytes = copy;
	piece->len = len;
	return (struct mvx_step){ .slot = piece->slot | MVX_STEP_NEW, .len = len };
}

/**
 * struct packer - a batch on its way into a cache's scratch
 * @batch: that batch.
 * @done: how much of it the steps so far stand for.
 * @out: where the next step goes.
 */
struct packer {
	const void *batch;
	u32 done;
	void *out;
};

/* The bytes of @step are at @at. */
static void emit(struct packer *packer, struct mvx_step step, u32 at)
{
	u32 sent;

	step.literal = at - packer->done;
	sent = step.literal + (step.slot & MVX_STEP_NEW ? step.len : 0);
	memcpy(packer->out, &step, sizeof(step));
	memcpy(packer->out + sizeof(step), packer->batch + packer->done, sent);
	packer->out += sizeof(step) + sent;
	packer->done = at + step.len;
}

/* Pieces end where the file's pages do, so that reads of any size find the same. */
static void pack_extent(struct mvx_cache *cache, struct packer *packer, struct mvx_extent extent)
{
	struct mvx_step step;
	u32 len;

	for (; extent.len; extent.at += len, extent.place.offset += len, extent.len -= len) {
		len = min_t(u32, extent.len, PAGE_SIZE - offset_in_page(extent.place.offset));
		if (len < MVX_MIN_CACHED)
			continue;
		step = step_for(cache, &extent.place, packer->batch + extent.at, len);
		if (step.len)
			emit(packer, step, extent.at);
	}
}

static bool queue_packed(struct link *link, const struct mvx_msg *batch, size_t len,
			 const struct mvx_extent *extents, unsigned int nr_extents)
{
	struct mvx_cache *cache __free(mvx_cache_unlock) = mvx_cache_lock(&mvx_sent_pieces, link);
	struct packer packer = { .batch = batch, .done = sizeof(*batch) };

	if (!cache || !prepare(cache))
		return false;

	memcpy(cache->scratch, batch, sizeof(*batch));
	packer.out = cache->scratch + sizeof(*batch);
	for (unsigned int i = 0; i < nr_extents; i++)
		pack_extent(cache, &packer, extents[i]);
	emit(&packer, (struct mvx_step){}, len);
	link_queue(link, LINK_CHANNEL_MVX, MVX_MSG_PACKED, cache->scratch, packer.out - cache->scratch);
	return true;
}

/* As link_queue(). The @extents are in order. */
void mvx_queue_batch(struct link *link, const struct mvx_msg *batch, size_t len,
		     const struct mvx_extent *extents, unsigned int nr_extents)
{
	size_t most = len + (len / MVX_MIN_CACHED + 1) * sizeof(struct mvx_step);

	if (!nr_extents || most > MVX_MAX_PACKED ||
	    !queue_packed(link, batch, len, extents, nr_extents))
		link_queue(link, LINK_CHANNEL_MVX, MVX_MSG_BATCH, batch, len);
}
