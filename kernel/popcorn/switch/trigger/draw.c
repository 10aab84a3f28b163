// SPDX-License-Identifier: GPL-2.0
/* The distributions behind the triggers. */

#include <linux/int_log.h>
#include <linux/math64.h>
#include <linux/random.h>

#include "switch/trigger/draw.h"
#include "switch/wire.h"

#define LOG_SHIFT	24
#define LN_2		11629080	/* << LOG_SHIFT */

bool sw_happens(u32 chance)
{
	return chance && get_random_u32_below(SW_CERTAIN) < chance;
}

static u64 draw_exponential(u64 mean)
{
	u32 minus_log2 = (32 << LOG_SHIFT) - intlog2(get_random_u32() | 1);

	return mul_u64_u32_shr(mul_u64_u32_shr(mean, LN_2, LOG_SHIFT), minus_log2, LOG_SHIFT);
}

/* How long a thread stays on a node. @rate is not 0. */
ktime_t sw_draw_stay(u32 rate)
{
	return draw_exponential(1000ULL * NSEC_PER_SEC / rate);
}

/* How many tries fail before one with @chance succeeds. */
s64 sw_draw_skip(u32 chance)
{
	const u64 scale = 1024;
	s64 count = 0;

	if (!chance)
		return S64_MAX;
	/* For a small chance, -1 / ln(1 - p) is all but 1 / p - 1 / 2. */
	if (chance < SW_CERTAIN / 16)
		return draw_exponential(scale * SW_CERTAIN / chance - scale / 2) / scale;
	while (!sw_happens(chance))
		count++;
	return count;
}
