// SPDX-License-Identifier: GPL-2.0
/* How many events of each kind there have been, whether or not the log still has them. */

#include <linux/mutex.h>
#include <linux/seq_file.h>

#include "core/event_count.h"

#define EVENT_MAX_KINDS	32

static DEFINE_MUTEX(counts_mutex);	/* guards the table */
static struct {
	const char *kind;
	u64 count;
} counts[EVENT_MAX_KINDS];

void event_count(const char *kind)
{
	unsigned int i = 0;

	guard(mutex)(&counts_mutex);
	while (i < EVENT_MAX_KINDS && counts[i].kind && strcmp(counts[i].kind, kind))
		i++;
	if (WARN_ON_ONCE(i == EVENT_MAX_KINDS))
		return;
	counts[i].kind = kind;
	counts[i].count++;
}

void event_show_counts(struct seq_file *m)
{
	guard(mutex)(&counts_mutex);
	for (unsigned int i = 0; i < EVENT_MAX_KINDS && counts[i].kind; i++)
		seq_printf(m, "events %s %llu\n", counts[i].kind, counts[i].count);
}
