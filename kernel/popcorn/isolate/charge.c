// SPDX-License-Identifier: GPL-2.0
/*
 * A unit is charged whole, whether it is used, spare or a guard: none of it can
 * be reclaimed.
 */

#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/swap.h>

#include "isolate/charge.h"
#include "isolate/limits.h"

#define LIMIT_UNSET	UINT_MAX

static unsigned int user_limit_mib = LIMIT_UNSET;
module_param_named(isolate_user_limit_mib, user_limit_mib, uint, 0644);
MODULE_PARM_DESC(isolate_user_limit_mib,
		 "Isolated memory for one user other than root (default: half of the node's)");

/* One person can have many uids, through user namespaces. */
static unsigned int total_limit_mib = LIMIT_UNSET;
module_param_named(isolate_total_limit_mib, total_limit_mib, uint, 0644);
MODULE_PARM_DESC(isolate_total_limit_mib,
		 "Isolated memory for all users other than root (default: 3/4 of the node's)");

/* It exists while the user has a unit. */
struct account {
	struct hlist_node node;
	kuid_t uid;
	unsigned long units;
};

static DEFINE_SPINLOCK(accounts_lock);
static DEFINE_HASHTABLE(accounts, 6);
static unsigned long total_units;

void __init charge_init(void)
{
	/* Chunks never lie in ZONE_MOVABLE. */
	unsigned long mib = nr_free_buffer_pages() >> (20 - PAGE_SHIFT);

	if (user_limit_mib == LIMIT_UNSET)
		user_limit_mib = mib * USER_LIMIT_PERCENT / 100;
	if (total_limit_mib == LIMIT_UNSET)
		total_limit_mib = mib * TOTAL_LIMIT_PERCENT / 100;
}

static bool is_at_limit(unsigned long units, unsigned int limit_mib)
{
	return units >= (unsigned long)limit_mib << (20 - UNIT_SHIFT);
}

static struct account *find_account(kuid_t uid)
{
	struct account *account;

	lockdep_assert_held(&accounts_lock);
	hash_for_each_possible(accounts, account, node, __kuid_val(uid))
		if (uid_eq(account->uid, uid))
			return account;
	return NULL;
}

static struct account *charge_user(kuid_t uid)
{
	struct account *fresh __free(kfree) = NULL;
	struct account *account;

	if (uid_eq(uid, GLOBAL_ROOT_UID))
		return NULL;
	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	if (!fresh)
		return ERR_PTR(-ENOMEM);

	guard(spinlock_irqsave)(&accounts_lock);
	account = find_account(uid);
	if (is_at_limit(total_units, READ_ONCE(total_limit_mib)) ||
	    is_at_limit(account ? account->units : 0, READ_ONCE(user_limit_mib)))
		return ERR_PTR(-EDQUOT);
	if (!account) {
		account = no_free_ptr(fresh);
		account->uid = uid;
		hash_add(accounts, &account->node, __kuid_val(uid));
	}
	account->units++;
	total_units++;
	return account;
}

static void uncharge_user(struct account *account)
{
	if (!account)
		return;

	guard(spinlock_irqsave)(&accounts_lock);
	total_units--;
	if (!--account->units) {
		hash_del(&account->node);
		kfree(account);
	}
}

#ifdef CONFIG_MEMCG
/* A larger charge would fail without calling the cgroup's OOM killer. */
#define CHARGE_STEP	min(UNIT_SIZE, PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)

static struct obj_cgroup *get_objcg(struct mm_struct *mm)
{
	struct mem_cgroup *memcg, *old;
	struct obj_cgroup *objcg;

	if (!memcg_kmem_online())
		return NULL;
	if (!mm)
		return get_obj_cgroup_from_current();

	memcg = get_mem_cgroup_from_mm(mm);
	old = set_active_memcg(memcg);
	objcg = get_obj_cgroup_from_current();
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	return objcg;
}

static struct obj_cgroup *charge_cgroup(struct mm_struct *mm)
{
	struct obj_cgroup *objcg = get_objcg(mm);
	size_t done;

	for (done = 0; objcg && done < UNIT_SIZE; done += CHARGE_STEP) {
		if (obj_cgroup_charge(objcg, GFP_KERNEL, CHARGE_STEP)) {
			obj_cgroup_uncharge(objcg, done);
			obj_cgroup_put(objcg);
			return ERR_PTR(-ENOMEM);
		}
	}
	return objcg;
}

static void uncharge_cgroup(struct obj_cgroup *objcg)
{
	if (objcg) {
		obj_cgroup_uncharge(objcg, UNIT_SIZE);
		obj_cgroup_put(objcg);
	}
}
#else
static struct obj_cgroup *charge_cgroup(struct mm_struct *mm)
{
	return NULL;
}

static void uncharge_cgroup(struct obj_cgroup *objcg)
{
}
#endif

int charge_unit(struct charge *charge, const struct payer *payer)
{
	charge->account = charge_user(payer->uid);
	if (IS_ERR(charge->account))
		return PTR_ERR(charge->account);
	charge->objcg = charge_cgroup(payer->mm);
	if (IS_ERR(charge->objcg)) {
		uncharge_user(charge->account);
		return PTR_ERR(charge->objcg);
	}
	return 0;
}

void uncharge_unit(const struct charge *charge)
{
	uncharge_cgroup(charge->objcg);
	uncharge_user(charge->account);
}
