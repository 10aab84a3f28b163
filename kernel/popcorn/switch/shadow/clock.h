/* SPDX-License-Identifier: GPL-2.0 */
/* Reading home's clocks away from home. */
#ifndef _POPCORN_SWITCH_SHADOW_CLOCK_H
#define _POPCORN_SWITCH_SHADOW_CLOCK_H

#include <linux/spinlock.h>

#include "switch/wire.h"

/**
 * struct sw_clock - a shadow's view
 * @lock: covers the rest.
 * @sample: the last that home sent.
 * @sampled_at: when that came, by this node's monotonic clock.
 * @latest: what has been given out, and so must not be undercut.
 */
struct sw_clock {
	spinlock_t lock;
	struct sw_time sample;
	u64 sampled_at;
	struct sw_time latest;
};

void sw_clock_note(struct sw_clock *clock, const struct sw_time *sample);
bool sw_clock_read(struct sw_clock *clock, u32 tick_ns, clockid_t id, struct timespec64 *time);

#endif /* _POPCORN_SWITCH_SHADOW_CLOCK_H */
