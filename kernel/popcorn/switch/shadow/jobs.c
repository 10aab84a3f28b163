// SPDX-License-Identifier: GPL-2.0
/* The worker's queue. */

#include <linux/slab.h>

#include "switch/shadow/jobs.h"
#include "switch/shadow/thread.h"

static struct sw_job *add_job(struct sw_process *process, enum sw_type type, u32 id)
{
	struct sw_job *job = kzalloc(sizeof(*job), GFP_KERNEL);

	lockdep_assert_held(&process->lock);
	if (job) {
		job->type = type;
		job->id = id;
		list_add_tail(&job->node, &sw_shadow(process)->jobs);
		wake_up_all(&process->wait);
	}
	return job;
}

int sw_add_job(struct sw_process *process, enum sw_type type, u32 thread,
	       const struct sw_want *want)
{
	struct sw_job *job = add_job(process, type, thread);

	if (!job)
		return -ENOMEM;
	job->want = *want;
	return 0;
}

/* After a failure, the caller drops the jobs. */
struct sw_shadow_thread *sw_order_thread(struct sw_process *process, u32 id,
					 const struct sw_arrival *arrival)
{
	struct sw_job *job = add_job(process, SW_MSG_ARRIVE, id);
	struct sw_shadow_thread *thread = job ? sw_shadow_thread_new(process) : NULL;

	if (!thread)
		return NULL;
	job->thread = thread;
	if (xa_insert(&process->threads, id, &thread->base, GFP_KERNEL))
		return NULL;
	thread->base.id = id;
	thread->base.thread_pointer = arrival->thread_pointer;
	process->base = process->base ?: arrival->base;
	return thread;
}

void sw_drop_jobs(struct sw_process *process)
{
	struct sw_job *job, *next;

	lockdep_assert_held(&process->lock);
	list_for_each_entry_safe(job, next, &sw_shadow(process)->jobs, node) {
		list_del(&job->node);
		/* Without an id, it leaves without taking the lock. */
		if (job->thread) {
			xa_erase(&process->threads, job->id);
			job->thread->base.id = 0;
		}
		sw_shadow_thread_free(job->thread);
		kfree(job);
	}
}
