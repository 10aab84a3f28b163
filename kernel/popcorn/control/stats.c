// SPDX-License-Identifier: GPL-2.0
/* /proc/popcorn_stats: the node's figures, as lines of a group, a key and a number. */

#include <linux/proc_fs.h>

#include "control/stats.h"
#include "core/event_count.h"
#include "link/link.h"
#include "mvx/mvx.h"

#define STATS_FILE	"popcorn_stats"

static int stats_show(struct seq_file *m, void *unused)
{
	event_show_counts(m);
	link_show_traffic(m);
	mvx_show_stats(m);
	return 0;
}

int __init stats_init(void)
{
	return proc_create_single(STATS_FILE, 0444, NULL, stats_show) ? 0 : -ENOMEM;
}

void stats_exit(void)
{
	remove_proc_entry(STATS_FILE, NULL);
}
