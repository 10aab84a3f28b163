// SPDX-License-Identifier: GPL-2.0
/*
 * Every message from home carries its clocks. The shadow adds the time since the
 * message came, which is less than the time since it was sent. So a thread never
 * reads a time that home has not reached, or one before what it has learnt from.
 */

#include <linux/timekeeping.h>

#include "switch/shadow/clock.h"

void sw_clock_note(struct sw_clock *clock, const struct sw_time *sample)
{
	u64 now = ktime_get_ns();

	guard(spinlock)(&clock->lock);
	clock->sample = *sample;
	clock->sampled_at = now;
}

/* Returns false if only home can say. */
bool sw_clock_read(struct sw_clock *clock, u32 tick_ns, clockid_t id, struct timespec64 *time)
{
	const struct sw_time *sample = &clock->sample;
	struct sw_time *latest = &clock->latest;
	u64 elapsed, ns;

	guard(spinlock)(&clock->lock);
	elapsed = ktime_get_ns() - clock->sampled_at;
	if (elapsed > SW_CLOCK_TRUST_NS)
		return false;
	latest->monotonic = max(latest->monotonic, sample->monotonic + elapsed);
	latest->coarse = max(latest->coarse, sample->coarse + rounddown(elapsed, tick_ns));

	switch (id) {
	case CLOCK_MONOTONIC:
	case CLOCK_REALTIME:
		ns = latest->monotonic;
		break;
	case CLOCK_MONOTONIC_COARSE:
	case CLOCK_REALTIME_COARSE:
		ns = latest->coarse;
		break;
	default:
		return false;
	}
	if (id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE)
		ns += sample->real - sample->monotonic;
	*time = ns_to_timespec64(ns);
	return true;
}
