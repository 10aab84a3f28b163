/* SPDX-License-Identifier: GPL-2.0 */
/* A session's cookies, by the keys that the kernel has in their place. */
#ifndef _POPCORN_MVX_COOKIE_TABLE_H
#define _POPCORN_MVX_COOKIE_TABLE_H

#include <linux/bitfield.h>
#include <linux/kref.h>
#include <linux/popcorn_hooks.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "mvx/limits.h"

#define MVX_KEY_INDEX		GENMASK_ULL(21, 0)
#define MVX_KEY_GENERATION	GENMASK_ULL(31, 22)
#define MVX_KEY_SESSION		GENMASK_ULL(47, 32)
#define MVX_KEY_MAGIC		GENMASK_ULL(63, 48)

/* No pointer or small integer starts with this. */
#define MVX_MAGIC		0xc00c

/**
 * struct mvx_cookies - one variant's table
 * @ref: held by the session, and by each epoll set that has one of the watchers.
 * @tag: the upper half of every key.
 * @lock: covers the slots and the rest.
 * @slots: by index.
 * @wait: on a follower, for a slot that another stream has yet to fill.
 * @own: on a leader, watches the epoll sets that the tree has made.
 * @shared: the same for those that it was given.
 * @nr_slots: how many slots registrations have had.
 * @nr_signals: how many keys signals have had.
 * @ended: slots whose registration has ended.
 * @dead: those that no result can name any more.
 * @free: those that no follower needs either.
 */
struct mvx_cookies {
	struct kref ref;
	u64 tag;
	spinlock_t lock;	/* see above */
	struct xarray slots;
	wait_queue_head_t wait;
	struct popcorn_epoll_watcher own;
	struct popcorn_epoll_watcher shared;
	u32 nr_slots;
	u32 nr_signals;
	struct list_head ended;
	struct list_head dead;
	struct list_head free;
};

struct mvx_cookies *mvx_cookies_new(u64 session);
void mvx_cookies_put(struct mvx_cookies *cookies);

static inline bool mvx_is_key(const struct mvx_cookies *cookies, u64 word)
{
	return upper_32_bits(word) == upper_32_bits(cookies->tag);
}

u64 mvx_cookie_value(struct mvx_cookies *cookies, u64 word);

/* On a leader. A key is 0 if there is no room for it. */
u64 mvx_cookie_for_epoll(struct mvx_cookies *cookies, u64 value);
u64 mvx_cookie_for_signal(struct mvx_cookies *cookies, u64 value);
bool mvx_cookies_watch(struct mvx_cookies *cookies, struct file *set, bool made_here);
void mvx_cookie_end(struct mvx_cookies *cookies, u64 key);
bool mvx_cookie_is_dead(struct mvx_cookies *cookies, u64 key);
bool mvx_cookies_age(struct mvx_cookies *cookies);

/* On a follower */
int mvx_cookie_store(struct mvx_cookies *cookies, u64 key, u64 value);
int mvx_cookie_await(struct mvx_cookies *cookies, u64 word);

#endif /* _POPCORN_MVX_COOKIE_TABLE_H */
