// SPDX-License-Identifier: GPL-2.0
/*
 * Cookies are words that a program hands to the kernel only to get them back: epoll's
 * user data, and the value of a signal. They are often pointers, so each variant keeps
 * its own, and the kernel has a key that the leader chooses.
 *
 * The table is the session's, since any process of the tree may get a cookie back. A
 * follower stores its own at the leader's index, over whatever was there. So the leader
 * uses a slot again only when every follower is past the last result that named it.
 */

#include <linux/module.h>
#include <linux/slab.h>

#include "mvx/cookie/table.h"

#define FIRST_SIGNAL_SLOT	MVX_MAX_REGISTRATIONS

static_assert(FIRST_SIGNAL_SLOT + MVX_MAX_SIGNAL_VALUES <= MVX_KEY_INDEX);

struct slot {
	u64 key;
	u64 value;
	struct list_head node;
	bool dead;
};

static void release(struct kref *ref)
{
	struct mvx_cookies *cookies = container_of(ref, struct mvx_cookies, ref);
	unsigned long index;
	struct slot *slot;

	xa_for_each(&cookies->slots, index, slot)
		kfree(slot);
	xa_destroy(&cookies->slots);
	kfree(cookies);
}

void mvx_cookies_put(struct mvx_cookies *cookies)
{
	if (cookies)
		kref_put(&cookies->ref, release);
}

/* The slot that @word is the key of, or NULL. */
static struct slot *find(struct mvx_cookies *cookies, u64 word)
{
	struct slot *slot = xa_load(&cookies->slots, FIELD_GET(MVX_KEY_INDEX, word));

	lockdep_assert_held(&cookies->lock);
	return slot && slot->key == word ? slot : NULL;
}

/* What the program is to get for a @word from the kernel. A key that is lost gives 0. */
u64 mvx_cookie_value(struct mvx_cookies *cookies, u64 word)
{
	const struct slot *slot;

	if (!mvx_is_key(cookies, word))
		return word;
	guard(spinlock)(&cookies->lock);
	slot = find(cookies, word);
	return slot ? slot->value : 0;
}

/* The slot at @index, which is made if need be; or NULL. */
static struct slot *obtain(struct mvx_cookies *cookies, u32 index)
{
	struct slot *slot = xa_load(&cookies->slots, index), *old;

	if (slot)
		return slot;
	slot = kzalloc(sizeof(*slot), GFP_KERNEL_ACCOUNT);
	if (!slot)
		return NULL;
	slot->key = index;
	INIT_LIST_HEAD(&slot->node);
	old = xa_cmpxchg(&cookies->slots, index, NULL, slot, GFP_KERNEL_ACCOUNT);
	if (!old)
		return slot;
	kfree(slot);
	return xa_is_err(old) ? NULL : old;
}

static u64 fill(struct mvx_cookies *cookies, struct slot *slot, u64 value)
{
	if (!slot)
		return 0;
	guard(spinlock)(&cookies->lock);
	slot->key = cookies->tag | lower_32_bits(slot->key + FIELD_PREP(MVX_KEY_GENERATION, 1));
	slot->value = value;
	slot->dead = false;
	return slot->key;
}

u64 mvx_cookie_for_epoll(struct mvx_cookies *cookies, u64 value)
{
	struct slot *slot;
	u32 index = 0;

	scoped_guard(spinlock, &cookies->lock) {
		slot = list_first_entry_or_null(&cookies->free, struct slot, node);
		if (slot)
			list_del_init(&slot->node);
		else if (cookies->nr_slots < MVX_MAX_REGISTRATIONS)
			index = cookies->nr_slots++;
		else
			return 0;
	}
	return fill(cookies, slot ?: obtain(cookies, index), value);
}

/* Nothing tells when a signal is discarded, so their slots are used in a ring. */
u64 mvx_cookie_for_signal(struct mvx_cookies *cookies, u64 value)
{
	u32 index;

	scoped_guard(spinlock, &cookies->lock)
		index = FIRST_SIGNAL_SLOT + cookies->nr_signals++ % MVX_MAX_SIGNAL_VALUES;
	return fill(cookies, obtain(cookies, index), value);
}

/* No registration has @key any more. A call that is under way may still return it. */
void mvx_cookie_end(struct mvx_cookies *cookies, u64 key)
{
	struct slot *slot;

	if (!mvx_is_key(cookies, key) || FIELD_GET(MVX_KEY_INDEX, key) >= FIRST_SIGNAL_SLOT)
		return;
	guard(spinlock)(&cookies->lock);
	slot = find(cookies, key);
	if (slot && !slot->dead && list_empty(&slot->node))
		list_add_tail(&slot->node, &cookies->ended);
}

bool mvx_cookie_is_dead(struct mvx_cookies *cookies, u64 key)
{
	const struct slot *slot;

	guard(spinlock)(&cookies->lock);
	slot = find(cookies, key);
	return !slot || slot->dead;
}

/* The followers are past the dead slots. Returns whether there are new ones. */
bool mvx_cookies_age(struct mvx_cookies *cookies)
{
	struct slot *slot;

	guard(spinlock)(&cookies->lock);
	list_splice_tail_init(&cookies->dead, &cookies->free);
	list_for_each_entry(slot, &cookies->ended, node)
		slot->dead = true;
	list_splice_init(&cookies->ended, &cookies->dead);
	return !list_empty(&cookies->dead);
}

static void forget_own(struct popcorn_epoll_watcher *watcher, u64 data)
{
	mvx_cookie_end(container_of(watcher, struct mvx_cookies, own), data);
}

static void release_own(struct popcorn_epoll_watcher *watcher)
{
	mvx_cookies_put(container_of(watcher, struct mvx_cookies, own));
}

static void forget_shared(struct popcorn_epoll_watcher *watcher, u64 data)
{
	mvx_cookie_end(container_of(watcher, struct mvx_cookies, shared), data);
}

static void release_shared(struct popcorn_epoll_watcher *watcher)
{
	mvx_cookies_put(container_of(watcher, struct mvx_cookies, shared));
}

/* Hear when the registrations of @set end. Returns whether the tree has made it. */
bool mvx_cookies_watch(struct mvx_cookies *cookies, struct file *set, bool made_here)
{
	int ret = popcorn_epoll_watch(set, made_here ? &cookies->own : &cookies->shared);

	if (ret > 0)
		kref_get(&cookies->ref);
	return ret == -EBUSY ? !popcorn_epoll_watch(set, &cookies->own) : made_here;
}

/* Returns 0, -ENOMEM, or -EPROTO if @key is none. */
int mvx_cookie_store(struct mvx_cookies *cookies, u64 key, u64 value)
{
	struct slot *slot;

	if (!mvx_is_key(cookies, key))
		return -EPROTO;
	slot = obtain(cookies, FIELD_GET(MVX_KEY_INDEX, key));
	if (!slot)
		return -ENOMEM;
	guard(spinlock)(&cookies->lock);
	slot->key = key;
	slot->value = value;
	/* A waiter looks at the slot under the same lock. */
	if (waitqueue_active(&cookies->wait))
		wake_up_all(&cookies->wait);
	return 0;
}

/* The generation is in the top bits of a key's lower half, so it wraps as that does. */
static bool has_come(struct mvx_cookies *cookies, u64 key)
{
	const struct slot *slot = xa_load(&cookies->slots, FIELD_GET(MVX_KEY_INDEX, key));

	guard(spinlock)(&cookies->lock);
	return slot && mvx_is_key(cookies, slot->key) && (s32)(slot->key - key) >= 0;
}

/* The process that gave the kernel @word may be behind. Returns 0 or -EINTR. */
int mvx_cookie_await(struct mvx_cookies *cookies, u64 word)
{
	if (!mvx_is_key(cookies, word))
		return 0;
	return wait_event_killable(cookies->wait, has_come(cookies, word)) ? -EINTR : 0;
}

struct mvx_cookies *mvx_cookies_new(u64 session)
{
	struct mvx_cookies *cookies = kzalloc(sizeof(*cookies), GFP_KERNEL_ACCOUNT);

	if (!cookies)
		return NULL;
	kref_init(&cookies->ref);
	cookies->tag = FIELD_PREP(MVX_KEY_MAGIC, MVX_MAGIC) | FIELD_PREP(MVX_KEY_SESSION, session);
	spin_lock_init(&cookies->lock);
	xa_init_flags(&cookies->slots, XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&cookies->wait);
	cookies->own = (struct popcorn_epoll_watcher){ forget_own, release_own, THIS_MODULE };
	cookies->shared = (struct popcorn_epoll_watcher){ forget_shared, release_shared,
							  THIS_MODULE };
	INIT_LIST_HEAD(&cookies->ended);
	INIT_LIST_HEAD(&cookies->dead);
	INIT_LIST_HEAD(&cookies->free);
	return cookies;
}
