/* SPDX-License-Identifier: GPL-2.0 */
/* What the link's receiver may not do itself, it queues for the worker. */
#ifndef _POPCORN_SWITCH_SHADOW_JOBS_H
#define _POPCORN_SWITCH_SHADOW_JOBS_H

#include "switch/shadow/shadow.h"

/**
 * struct sw_job - something for the worker to do
 * @node: in the process's jobs.
 * @type: of the message that asks for it.
 * @id: the thread that it is for.
 * @want: the pages.
 * @thread: the thread to make, which the job owns.
 */
struct sw_job {
	struct list_head node;
	enum sw_type type;
	u32 id;
	struct sw_want want;
	struct sw_shadow_thread *thread;
};

/* With the process's lock held. */
int sw_add_job(struct sw_process *process, enum sw_type type, u32 thread,
	       const struct sw_want *want);
struct sw_shadow_thread *sw_order_thread(struct sw_process *process, u32 id,
					 const struct sw_arrival *arrival);
void sw_drop_jobs(struct sw_process *process);

#endif /* _POPCORN_SWITCH_SHADOW_JOBS_H */
