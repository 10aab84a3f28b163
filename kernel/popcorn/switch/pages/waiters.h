/* SPDX-License-Identifier: GPL-2.0 */
/* The faults that are in progress. All with the process's lock held. */
#ifndef _POPCORN_SWITCH_PAGES_WAITERS_H
#define _POPCORN_SWITCH_PAGES_WAITERS_H

#include "switch/process.h"

/**
 * struct sw_fault - a fault in progress
 * @node: in the process's faults.
 * @index: its page.
 * @task: who takes it.
 * @waits: for the page. Otherwise it is mapping the page, which has to stay.
 * @changed: the page has changed hands since.
 */
struct sw_fault {
	struct list_head node;
	unsigned long index;
	struct task_struct *task;
	bool waits;
	bool changed;
};

bool sw_wake_faults(struct sw_process *process, unsigned long first, unsigned long last);
bool sw_is_being_mapped(struct sw_process *process, unsigned long index);

#endif /* _POPCORN_SWITCH_PAGES_WAITERS_H */
