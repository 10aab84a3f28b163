// SPDX-License-Identifier: GPL-2.0
/* How a thread joins its process when switching is on, and drops out when it is off. */

#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "switch/arch.h"
#include "switch/home/exec.h"
#include "switch/home/join.h"
#include "switch/home/layout.h"
#include "switch/home/process.h"
#include "switch/home/thread.h"

/* The process cannot write to the page, so the kernel has to force a private copy. */
static int pin_poll(struct sw_home_thread *thread)
{
	return sw_thread_pin_poll(&thread->base, sw_thread_pointer(), FOLL_FORCE | FOLL_WRITE);
}

static int join(struct sw_home_thread *thread, struct sw_process *process)
{
	int err;

	guard(mutex)(&process->lock);
	thread->base.task = current;
	err = xa_alloc_cyclic(&process->threads, &thread->base.id, &thread->base, xa_limit_32b,
			      &sw_home(process)->next_thread, GFP_KERNEL_ACCOUNT);
	if (err < 0)
		return err;
	thread->base.process = sw_process_get(process);
	return 0;
}

/* The child of a fork gets a shadow of its own when it first leaves. */
static struct sw_process *inherit_process(struct sw_home_thread *thread)
{
	struct sw_process *process;

	if (!thread->origin)
		return ERR_PTR(-ENOEXEC);
	process = sw_home_obtain(thread->base.group, thread->origin->image, current->mm);
	if (!IS_ERR(process)) {
		sw_home_set_on(process, true);
		sw_review_mappings(process);
	}
	return process;
}

static int take_part(struct sw_home_thread *thread)
{
	struct sw_process *process = sw_process_of(current->mm) ?: inherit_process(thread);
	bool is_new = !thread->base.trigger.poll;
	int err;

	if (IS_ERR(process))
		return PTR_ERR(process);
	/* A vfork child is about to exec, and stays home until then. */
	if (process->group != thread->base.group)
		return 0;
	err = thread->base.process ? 0 : join(thread, process);
	if (!err && is_new)
		err = pin_poll(thread);
	if (err)
		return err;
	sw_thread_describe(&thread->base);
	sw_begin_stay(&thread->base.trigger);
	if (is_new)
		sw_trigger_shuffle(&thread->base.trigger);
	return 0;
}

/* Current is at home, and holds no lock. Returns the generation of the settings. */
u32 sw_take_settings(struct sw_home_thread *thread)
{
	struct sw_group *group = thread->base.group;
	u32 generation;
	int err = 0;
	bool on;

	popcorn_assert(thread == sw_home_current() && !thread->away);
	if (thread->base.process && thread->base.process->mm != current->mm)
		sw_home_thread_leave(thread);
	if (thread->has_execed)
		sw_finish_exec(thread);
	scoped_guard(spinlock, &group->lock) {
		on = group->settings.on;
		generation = group->generation;
		thread->base.trigger.rules = group->settings.triggers;
	}

	if (on) {
		err = take_part(thread);
	} else {
		/* A forked child has a copy of what its parent's page said. */
		if (thread->origin && !sw_process_of(current->mm))
			pin_poll(thread);
		sw_home_thread_unpin_poll(thread);
	}
	/* A program that is still starting has no poll page yet. */
	thread->needs_settings = err == -EFAULT;
	if (err && err != -EFAULT && !fatal_signal_pending(current))
		sw_group_lose(group, -1, "a thread could not start switching (%pe)", ERR_PTR(err));

	sw_process_put(thread->origin);
	thread->origin = NULL;
	return generation;
}
