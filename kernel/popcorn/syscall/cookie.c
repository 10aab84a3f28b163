// SPDX-License-Identifier: GPL-2.0
/* A process's jar of cookies. */

#include <linux/bitfield.h>
#include <linux/refcount.h>
#include <linux/signal.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "cookie.h"
#include "limits.h"

#define KEY_FD		GENMASK_ULL(30, 0)
#define KEY_EPOLL_FD	GENMASK_ULL(61, 31)
#define KEY_TYPE	GENMASK_ULL(63, 62)

/* No pointer or small integer has these top bits. */
#define KEY_TYPE_EPOLL	2
#define KEY_TYPE_TIMER	1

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

struct sc_jar *sc_jar_copy(struct sc_jar *jar)
{
	struct sc_jar *copy = sc_jar_new();
	unsigned long key;
	u64 *cookie;

	if (!copy)
		return NULL;
	xa_for_each(&jar->cookies, key, cookie) {
		if (sc_jar_store(copy, key, *cookie)) {
			sc_jar_put(copy);
			return NULL;
		}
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
	u64 *cookie;

	if (!jar || !refcount_dec_and_test(&jar->users))
		return;
	xa_for_each(&jar->cookies, key, cookie)
		kfree(cookie);
	xa_destroy(&jar->cookies);
	kfree(jar);
}

bool sc_jar_is_full(const struct sc_jar *jar)
{
	return jar->count >= SC_MAX_COOKIES;
}

int sc_jar_store(struct sc_jar *jar, u64 key, u64 cookie)
{
	u64 *slot = xa_load(&jar->cookies, key);
	int err;

	if (!slot) {
		slot = kmalloc(sizeof(*slot), GFP_KERNEL_ACCOUNT);
		if (!slot)
			return -ENOMEM;
		err = xa_insert(&jar->cookies, key, slot, GFP_KERNEL_ACCOUNT);
		if (err) {
			kfree(slot);
			return err;
		}
		jar->count++;
	}
	*slot = cookie;
	return 0;
}

void sc_jar_remove(struct sc_jar *jar, u64 key)
{
	u64 *slot = xa_erase(&jar->cookies, key);

	if (slot)
		jar->count--;
	kfree(slot);
}

u64 sc_epoll_key(int epoll_fd, int fd)
{
	return FIELD_PREP(KEY_TYPE, KEY_TYPE_EPOLL) |
	       FIELD_PREP(KEY_EPOLL_FD, (u64)epoll_fd) | FIELD_PREP(KEY_FD, (u64)fd);
}

/*
 * Another process may have made the registration. If it was protected, the
 * descriptor is the only cookie that could mean something here. If not, the
 * kernel has the cookie itself.
 */
u64 sc_epoll_cookie(struct sc_jar *jar, u64 key)
{
	const u64 *cookie;

	if (FIELD_GET(KEY_TYPE, key) != KEY_TYPE_EPOLL)
		return key;
	cookie = xa_load(&jar->cookies, key);
	return cookie ? *cookie : FIELD_GET(KEY_FD, key);
}

u64 sc_timer_key(int timer)
{
	return FIELD_PREP(KEY_TYPE, KEY_TYPE_TIMER) | (u32)timer;
}

void sc_siginfo_restore(struct sc_jar *jar, kernel_siginfo_t *info)
{
	const u64 *cookie;

	if (info->si_code != SI_TIMER)
		return;
	cookie = xa_load(&jar->cookies, sc_timer_key(info->si_tid));
	if (cookie)
		info->si_ptr = u64_to_user_ptr(*cookie);
}
