// SPDX-License-Identifier: GPL-2.0
/* The hooks of <linux/popcorn_pool.h>, and what happens when memory runs out. */

#include <linux/cred.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/event.h"
#include "core/task.h"
#include "isolate/isolate.h"
#include "isolate/limits.h"
#include "isolate/pool.h"

static unsigned int guard_kib = GUARD_DEFAULT_KIB;

static int set_guard(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, GUARD_MAX_KIB);
}

static const struct kernel_param_ops guard_ops = {
	.set = set_guard,
	.get = param_get_uint,
};
module_param_cb(isolate_guard_kib, &guard_ops, &guard_kib, 0644);
MODULE_PARM_DESC(isolate_guard_kib,
		 "Unused memory on each side of isolated memory, rounded up to 256 (default: 512)");

unsigned int pool_guard(void)
{
	return DIV_ROUND_UP(READ_ONCE(guard_kib), UNIT_KIB);
}

static void pool_release(struct kref *pins)
{
	kfree(container_of(pins, struct popcorn_pool, owner.pins));
	module_put(THIS_MODULE);
}

static void pool_get(struct popcorn_pool *pool)
{
	refcount_inc(&pool->users);
}

static void pool_put(struct popcorn_pool *pool)
{
	if (refcount_dec_and_test(&pool->users)) {
		arena_retire(&pool->data);
		arena_retire(&pool->tables);
		arena_owner_unpin(&pool->owner);
	}
}

static const char *explain(int err)
{
	switch (err) {
	case -EDQUOT:
		return "the user's limit is reached; end a process, or raise the module's isolate_user_limit_mib and isolate_total_limit_mib";
	case -EBUSY:
		return "no stretch of this node's memory can be freed for a chunk and its guards; free some memory";
	default:
		return "the node or the cgroup is out of memory; free some, or raise memory.max";
	}
}

static void report(const char *kind, const char *outcome, int err)
{
	struct event_subject subject;

	/* The OOM killer has its own report. */
	if (fatal_signal_pending(current))
		return;
	event_subject_of(&subject, current);
	event_end(event_begin(kind, &subject, "%s: %s", outcome, explain(err)));
}

/* Both first chunks are made here, where an exec can still fail with the right error. */
static struct popcorn_pool *pool_create(void)
{
	const struct payer payer = { .uid = current_uid() };
	unsigned int guard = pool_guard();
	struct popcorn_pool *pool;
	int err;

	if (!task_settings(current).isolate)
		return NULL;
	pool = kzalloc(sizeof(*pool), GFP_KERNEL_ACCOUNT);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	__module_get(THIS_MODULE);
	refcount_set(&pool->users, 1);
	kref_init(&pool->owner.pins);
	pool->owner.release = pool_release;
	pool->uid = payer.uid;
	arena_init(&pool->data, &pool->owner, guard, SPARE_DATA_UNITS);
	arena_init(&pool->tables, &pool->owner, guard, SPARE_TABLE_UNITS);

	/* The data comes second, so that the tables are not in its way. */
	err = arena_grow(&pool->tables, &payer) ?: arena_grow(&pool->data, &payer);
	if (err) {
		report("start-failed", "no isolated memory", err);
		/* The task's state pins the module. */
		pool_put(pool);
		return ERR_PTR(-ENOMEM);
	}
	return pool;
}

/*
 * A process of the pool pays for its own faults and forks. A debugger or a
 * kernel thread acts for the owner of @mm.
 */
static struct payer payer_for(struct mm_struct *mm)
{
	struct popcorn_pool *pool = mm_popcorn_pool(mm);

	if (!(current->flags & PF_KTHREAD) && current->mm && mm_popcorn_pool(current->mm) == pool)
		return (struct payer){ .uid = current_uid() };
	/* Root may have started a program that has since become this user's. */
	if (!(current->flags & PF_KTHREAD) && uid_eq(pool->uid, GLOBAL_ROOT_UID))
		return (struct payer){ .uid = current_uid(), .mm = mm };
	return (struct payer){ .uid = pool->uid, .mm = mm };
}

/* A fork, an exec or a debugger gets an error. A page fault has no way to fail. */
static void out_of_isolated_memory(struct mm_struct *mm, int err)
{
	if (current->flags & (PF_KTHREAD | PF_EXITING))
		return;
	if (mm != current->mm) {
		report("out-of-memory", "a call failed for lack of isolated memory", err);
		return;
	}
	report("out-of-memory", "killed for lack of isolated memory", err);
	force_sig(SIGKILL);
}

static struct page *pool_alloc(struct mm_struct *mm, enum popcorn_page_use use,
			       unsigned int order)
{
	struct popcorn_pool *pool = mm_popcorn_pool(mm);
	struct arena *arena = use == POPCORN_PAGE_TABLE ? &pool->tables : &pool->data;
	struct payer payer;
	struct page *page;
	int err = 0;

	for (;;) {
		/* After a failure too: another process may have given pages back. */
		page = arena_alloc(arena, order, use != POPCORN_PAGE_COPY);
		if (page)
			return page;
		if (err)
			break;
		payer = payer_for(mm);
		err = arena_grow(arena, &payer);
	}
	out_of_isolated_memory(mm, err);
	return NULL;
}

static const struct popcorn_pool_ops pool_ops = {
	.create = pool_create,
	.get = pool_get,
	.put = pool_put,
	.alloc = pool_alloc,
	.free = arena_free,
};

int __init isolate_init(void)
{
	charge_init();
	return popcorn_pool_register(&pool_ops);
}

void isolate_exit(void)
{
	popcorn_pool_unregister();
}
