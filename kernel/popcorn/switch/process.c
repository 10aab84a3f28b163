// SPDX-License-Identifier: GPL-2.0
/* The lifetime of an address space's state. */

#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "switch/page.h"

struct sw_process *sw_process_new(struct sw_group *group, struct sw_image *image)
{
	struct sw_process *process = kzalloc(sizeof(*process), GFP_KERNEL_ACCOUNT);

	if (!process)
		return NULL;
	kref_init(&process->ref);
	process->is_shadow = group->is_shadow;
	process->group = sw_group_get(group);
	process->image = image ? sw_image_get(image) : NULL;
	process->stats.peer = -1;
	mutex_init(&process->connecting);
	init_rwsem(&process->layout);
	init_waitqueue_head(&process->wait);
	mutex_init(&process->lock);
	xa_init(&process->pages);
	INIT_LIST_HEAD(&process->travellers);
	INIT_LIST_HEAD(&process->loans);
	INIT_LIST_HEAD(&process->faults);
	xa_init_flags(&process->threads, XA_FLAGS_ALLOC1);
	INIT_LIST_HEAD(&process->errands);
	spin_lock_init(&process->clock.lock);
	return process;
}

struct sw_process *sw_process_get(struct sw_process *process)
{
	kref_get(&process->ref);
	return process;
}

static void process_release(struct kref *ref)
{
	struct sw_process *process = container_of(ref, struct sw_process, ref);
	struct sw_page *page;
	unsigned long index;

	xa_for_each(&process->pages, index, page) {
		sw_page_erase(process, page);
		cond_resched();
	}
	xa_destroy(&process->pages);
	xa_destroy(&process->threads);
	if (process->mm)
		mmdrop(process->mm);
	sw_image_put(process->image);
	sw_group_put(process->group);
	kfree(process->open);
	kfree(process);
}

void sw_process_put(struct sw_process *process)
{
	if (process)
		kref_put(&process->ref, process_release);
}

static void pager_release(struct popcorn_pager *pager)
{
	struct sw_process *process = container_of(pager, struct sw_process, pager);

	scoped_guard(mutex, &process->lock) {
		if (process->is_shadow)
			sw_fail_locked(process, "the shadow process on node %d was killed",
				       link_this_node());
		sw_disconnect(process);
	}
	sw_process_put(process);
}

static const struct popcorn_pager_ops pager_ops = {
	.fault = sw_fault,
	.release = pager_release,
	.owner = THIS_MODULE,
};

/* The address space gets a reference of its own. */
int sw_process_attach(struct sw_process *process, struct mm_struct *mm)
{
	int err;

	mmgrab(mm);
	process->mm = mm;
	process->pager.ops = &pager_ops;
	err = popcorn_pager_attach(mm, &process->pager);
	if (!err)
		sw_process_get(process);
	return err;
}

/* The state of @mm, which lasts for as long as the caller is a user of that. */
struct sw_process *sw_process_obtain(struct sw_group *group, struct sw_image *image,
				     struct mm_struct *mm)
{
	struct sw_process *process = sw_process_of(mm);
	int err;

	if (process)
		return process;
	process = sw_process_new(group, image);
	if (!process)
		return ERR_PTR(-ENOMEM);
	err = sw_process_attach(process, mm);
	sw_process_put(process);
	return sw_process_of(mm) ?: ERR_PTR(err);
}

/* Start or stop the clock that the share of time away is measured against. */
void sw_process_set_on(struct sw_process *process, bool on)
{
	guard(mutex)(&process->lock);
	if (on && !process->on_since) {
		process->on_since = ktime_get_ns();
	} else if (!on && process->on_since) {
		process->on_ns += ktime_get_ns() - process->on_since;
		process->on_since = 0;
	}
}
