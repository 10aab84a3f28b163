/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of one program, shared by the processes that it forks. */
#ifndef _POPCORN_ISOLATE_POOL_H
#define _POPCORN_ISOLATE_POOL_H

#include <linux/popcorn_pool.h>
#include <linux/refcount.h>

#include "isolate/arena.h"

/**
 * struct popcorn_pool - what mm->popcorn_pool points to
 * @users: the address spaces.
 * @owner: one pin for all of @users, and one for each unit. The pool pins the module.
 * @uid: the user who started the program.
 * @data: for anonymous pages.
 * @tables: for page tables, which the process must not be able to hammer either.
 */
struct popcorn_pool {
	refcount_t users;
	struct arena_owner owner;
	kuid_t uid;
	struct arena data;
	struct arena tables;
};

/* The guard that a new pool gets, in units. */
unsigned int pool_guard(void);

#endif /* _POPCORN_ISOLATE_POOL_H */
