/* SPDX-License-Identifier: GPL-2.0 */
/* How many events of each kind there have been. */
#ifndef _POPCORN_CORE_EVENT_COUNT_H
#define _POPCORN_CORE_EVENT_COUNT_H

struct seq_file;

/* @kind is a string constant. */
void event_count(const char *kind);
void event_show_counts(struct seq_file *m);

#endif /* _POPCORN_CORE_EVENT_COUNT_H */
