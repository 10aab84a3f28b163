// SPDX-License-Identifier: GPL-2.0
/* The lifetime of an address space's state. */

#include "switch/process.h"

void sw_process_init(struct sw_process *process, const struct sw_process_ops *ops,
		     struct sw_group *group)
{
	popcorn_assert(ops->role == group->role);
	kref_init(&process->ref);
	process->ops = ops;
	process->group = sw_group_get(group);
	process->peer = -1;
	init_waitqueue_head(&process->wait);
	mutex_init(&process->lock);
	xa_init_flags(&process->threads, XA_FLAGS_ALLOC1);
	xa_init(&process->pages);
	INIT_LIST_HEAD(&process->travellers);
	INIT_LIST_HEAD(&process->shared);
	INIT_LIST_HEAD(&process->faults);
}

struct sw_process *sw_process_get(struct sw_process *process)
{
	kref_get(&process->ref);
	return process;
}

static void process_release(struct kref *ref)
{
	struct sw_process *process = container_of(ref, struct sw_process, ref);

	popcorn_assert(!process->link && xa_empty(&process->threads));
	xa_destroy(&process->threads);
	if (process->mm)
		mmdrop(process->mm);
	sw_image_put(process->image);
	sw_group_put(process->group);
	process->ops->free(process);
}

void sw_process_put(struct sw_process *process)
{
	if (process)
		kref_put(&process->ref, process_release);
}
