// SPDX-License-Identifier: GPL-2.0
/* A timer's signal has its id, so its value needs no key. */

#include <linux/slab.h>

#include "mvx/cookie/timer.h"

/* Returns 0 or -ENOMEM. */
int mvx_timer_add(struct mvx_timers *timers, int id, u64 value)
{
	u64 *kept = kmemdup(&value, sizeof(value), GFP_KERNEL_ACCOUNT), *old;

	if (!kept)
		return -ENOMEM;
	old = xa_store(&timers->values, id, kept, GFP_KERNEL_ACCOUNT);
	kfree(xa_is_err(old) ? kept : old);
	return xa_err(old);
}

/* Its last signal may still be queued. The kernel gives an id again only after 2^31 others. */
void mvx_timer_delete(struct mvx_timers *timers, int id)
{
	int *oldest = &timers->deleted[timers->nr_deleted % MVX_MAX_DELETED_TIMERS];

	if (timers->nr_deleted++ >= MVX_MAX_DELETED_TIMERS)
		kfree(xa_erase(&timers->values, *oldest));
	*oldest = id;
}

u64 mvx_timer_value(struct mvx_timers *timers, int id, u64 otherwise)
{
	const u64 *value = xa_load(&timers->values, id);

	return value ? *value : otherwise;
}

void mvx_timers_destroy(struct mvx_timers *timers)
{
	unsigned long id;
	u64 *value;

	xa_for_each(&timers->values, id, value)
		kfree(value);
	xa_destroy(&timers->values);
}
