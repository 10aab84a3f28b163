/* SPDX-License-Identifier: GPL-2.0 */
/* The values of a process's timers, which the kernel does not have. */
#ifndef _POPCORN_MVX_COOKIE_TIMER_H
#define _POPCORN_MVX_COOKIE_TIMER_H

#include <linux/xarray.h>

#include "mvx/limits.h"

/**
 * struct mvx_timers - one process's; the turn covers it
 * @values: by a timer's id, which is the same in every variant.
 * @deleted: the ids of the last timers that were.
 * @nr_deleted: how many have been.
 */
struct mvx_timers {
	struct xarray values;
	int deleted[MVX_MAX_DELETED_TIMERS];
	unsigned int nr_deleted;
};

int mvx_timer_add(struct mvx_timers *timers, int id, u64 value);
void mvx_timer_delete(struct mvx_timers *timers, int id);
u64 mvx_timer_value(struct mvx_timers *timers, int id, u64 otherwise);
void mvx_timers_destroy(struct mvx_timers *timers);

#endif /* _POPCORN_MVX_COOKIE_TIMER_H */
