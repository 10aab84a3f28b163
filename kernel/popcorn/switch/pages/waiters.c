// SPDX-License-Identifier: GPL-2.0
/* Finding the faults that a change to a page concerns. */

#include <linux/sched.h>

#include "switch/pages/waiters.h"

/* Returns whether any fault was waiting for one of the pages. */
bool sw_wake_faults(struct sw_process *process, unsigned long first, unsigned long last)
{
	struct sw_fault *fault;
	bool any = false;

	lockdep_assert_held(&process->lock);
	list_for_each_entry(fault, &process->faults, node) {
		if (!fault->waits || fault->index < first || fault->index > last)
			continue;
		WRITE_ONCE(fault->changed, true);
		wake_up_process(fault->task);
		any = true;
	}
	return any;
}

bool sw_is_being_mapped(struct sw_process *process, unsigned long index)
{
	struct sw_fault *fault;

	lockdep_assert_held(&process->lock);
	list_for_each_entry(fault, &process->faults, node)
		if (!fault->waits && fault->index == index)
			return true;
	return false;
}
