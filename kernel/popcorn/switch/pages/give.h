/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Choosing how to give a page away: one that the peer asks for, and those that a
 * thread is likely to need there. All of it runs in a task of the process itself,
 * with its limits, and may sleep.
 */
#ifndef _POPCORN_SWITCH_PAGES_GIVE_H
#define _POPCORN_SWITCH_PAGES_GIVE_H

#include "switch/thread.h"

#define SW_BUSY_WAIT_US	100

/* With the mmap lock and the process's lock held. */
int sw_answer_want(struct sw_process *process, struct vm_area_struct *vma, unsigned long index,
		   enum sw_access want, u32 thread);
void sw_push_pages(struct sw_thread *thread);

bool sw_clear_the_way(unsigned long index, int err);

#endif /* _POPCORN_SWITCH_PAGES_GIVE_H */
