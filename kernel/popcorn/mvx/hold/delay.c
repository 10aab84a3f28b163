// SPDX-License-Identifier: GPL-2.0
/* A histogram of how long outputs have been held, since the module was loaded. */

#include <linux/percpu.h>
#include <linux/seq_file.h>
#include <linux/time64.h>

#include "mvx/hold/delay.h"

static const u32 bounds_us[] = {
	100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 1000000, 10000000,
};

struct delays {
	u64 total_us;
	u64 counts[ARRAY_SIZE(bounds_us) + 1];
};

static DEFINE_PER_CPU(struct delays, delays);

void mvx_count_delay(u64 ns)
{
	u64 us = ns / NSEC_PER_USEC;
	unsigned int i = 0;

	while (i < ARRAY_SIZE(bounds_us) && us > bounds_us[i])
		i++;
	this_cpu_inc(delays.counts[i]);
	this_cpu_add(delays.total_us, us);
}

/* Each count includes those before it. */
void mvx_show_delays(struct seq_file *m)
{
	u64 count = 0, total_us = 0;
	int cpu;

	for (unsigned int i = 0; i <= ARRAY_SIZE(bounds_us); i++) {
		for_each_possible_cpu(cpu)
			count += READ_ONCE(per_cpu(delays, cpu).counts[i]);
		if (i < ARRAY_SIZE(bounds_us))
			seq_printf(m, "held_within_us %u %llu\n", bounds_us[i], count);
	}
	for_each_possible_cpu(cpu)
		total_us += READ_ONCE(per_cpu(delays, cpu).total_us);
	seq_printf(m, "held count %llu\nheld us %llu\n", count, total_us);
}
