// SPDX-License-Identifier: GPL-2.0
/* A process's jar of cookies. */

#include <linux/bitfield.h>
#include <linux/poll.h>
#include <linux/refcount.h>
#include <linux/signal.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "syscall/cookie.h"
#include "syscall/limits.h"

#define KEY_FD		GENMASK_ULL(30, 0)
#define KEY_EPOLL_FD	GENMASK_ULL(59, 31)
#define KEY_GENERATION	GENMASK_ULL(61, 60)
#define KEY_TYPE	GENMASK_ULL(63, 62)

/* No pointer or small integer has these top bits. */
#define KEY_TYPE_EPOLL	2
#define KEY_TYPE_TIMER	1

/*
 * An event can be collected before its descriptor is closed and used again, and
 * delivered after. It must bring the old cookie, so the last few are kept.
 */
#define GENERATIONS	4

struct slot {
	u64 cookies[GENERATIONS];
	unsigned int newest;
};

struct sc_jar {
	refcount_t users;
	unsigned int count;
	struct xarray cookies;
};

struct sc_jar *sc_jar_new(void)
{
	struct sc_jar *jar = kzalloc(sizeof(*jar), GFP_KERNEL_ACCOUNT);

	if (!jar)
		return NULL;
	refcount_set(&jar->users, 1);
	xa_init_flags(&jar->cookies, XA_FLAGS_ACCOUNT);
	return jar;
}

static struct slot *find_slot(struct sc_jar *jar, u64 key)
{
	return xa_load(&jar->cookies, key & ~KEY_GENERATION);
}

static struct slot *add_slot(struct sc_jar *jar, u64 key)
{
	struct slot *slot = kzalloc(sizeof(*slot), GFP_KERNEL_ACCOUNT);

	if (!slot || xa_insert(&jar->cookies, key & ~KEY_GENERATION, slot, GFP_KERNEL_ACCOUNT)) {
		kfree(slot);
		return NULL;
	}
	jar->count++;
	return slot;
}

struct sc_jar *sc_jar_copy(struct sc_jar *jar)
{
	struct sc_jar *copy = sc_jar_new();
	struct slot *from, *to;
	unsigned long key;

	if (!copy)
		return NULL;
	xa_for_each(&jar->cookies, key, from) {
		to = add_slot(copy, key);
		if (!to) {
			sc_jar_put(copy);
			return NULL;
		}
		*to = *from;
	}
	return copy;
}

struct sc_jar *sc_jar_get(struct sc_jar *jar)
{
	refcount_inc(&jar->users);
	return jar;
}

void sc_jar_put(struct sc_jar *jar)
{
	unsigned long key;
	struct slot *slot;

	if (!jar || !refcount_dec_and_test(&jar->users))
		return;
	xa_for_each(&jar->cookies, key, slot)
		kfree(slot);
	xa_destroy(&jar->cookies);
	kfree(jar);
}

bool sc_jar_is_full(const struct sc_jar *jar)
{
	return jar->count >= SC_MAX_COOKIES;
}

int sc_jar_store(struct sc_jar *jar, u64 key, u64 cookie)
{
	struct slot *slot = find_slot(jar, key) ?: add_slot(jar, key);

	if (!slot)
		return -ENOMEM;
	slot->newest = FIELD_GET(KEY_GENERATION, key);
	slot->cookies[slot->newest] = cookie;
	return 0;
}

void sc_jar_remove(struct sc_jar *jar, u64 key)
{
	struct slot *slot = xa_erase(&jar->cookies, key & ~KEY_GENERATION);

	if (slot)
		jar->count--;
	kfree(slot);
}

/* The key for epoll_ctl() with these arguments. */
u64 sc_epoll_key(struct sc_jar *jar, int epoll_fd, int op, int fd)
{
	u64 key = FIELD_PREP(KEY_TYPE, KEY_TYPE_EPOLL) |
		  FIELD_PREP(KEY_EPOLL_FD, (u64)epoll_fd) | FIELD_PREP(KEY_FD, (u64)fd);
	const struct slot *slot = find_slot(jar, key);

	if (!slot)
		return key;
	return key | FIELD_PREP(KEY_GENERATION,
				(slot->newest + (op == EPOLL_CTL_ADD)) % GENERATIONS);
}

/*
 * Another process may have made the registration. If it was protected, the
 * descriptor is the only cookie that could mean something here. If not, the
 * kernel has the cookie itself.
 */
u64 sc_epoll_cookie(struct sc_jar *jar, u64 key)
{
	const struct slot *slot;

	if (FIELD_GET(KEY_TYPE, key) != KEY_TYPE_EPOLL)
		return key;
	slot = find_slot(jar, key);
	return slot ? slot->cookies[FIELD_GET(KEY_GENERATION, key)] : FIELD_GET(KEY_FD, key);
}

u64 sc_timer_key(int timer)
{
	return FIELD_PREP(KEY_TYPE, KEY_TYPE_TIMER) | (u32)timer;
}

void sc_siginfo_restore(struct sc_jar *jar, kernel_siginfo_t *info)
{
	const struct slot *slot;

	if (info->si_code != SI_TIMER)
		return;
	slot = find_slot(jar, sc_timer_key(info->si_tid));
	if (slot)
		info->si_ptr = u64_to_user_ptr(slot->cookies[0]);
}
