/* SPDX-License-Identifier: GPL-2.0 */
/* Charging units to a memory cgroup and to a user. */
#ifndef _POPCORN_ISOLATE_CHARGE_H
#define _POPCORN_ISOLATE_CHARGE_H

#include <linux/uidgid.h>

struct mm_struct;

/**
 * struct payer - who pays for new units
 * @uid: the user. Root has no limit.
 * @mm: an address space in the cgroup, or NULL for current's cgroup.
 */
struct payer {
	kuid_t uid;
	struct mm_struct *mm;
};

/* Who has paid for one unit. Either may be NULL. */
struct charge {
	struct account *account;
	struct obj_cgroup *objcg;
};

void charge_init(void);
/* May reclaim and call the OOM killer. Returns 0, -EDQUOT past a limit, or -ENOMEM. */
int charge_unit(struct charge *charge, const struct payer *payer);
/* In any context. */
void uncharge_unit(const struct charge *charge);

#endif /* _POPCORN_ISOLATE_CHARGE_H */
