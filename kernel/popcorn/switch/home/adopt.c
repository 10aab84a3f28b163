// SPDX-License-Identifier: GPL-2.0
/* Giving every thread of a process a state, from outside. */

#include <linux/capability.h>
#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "switch/home/adopt.h"
#include "switch/home/hooks.h"
#include "switch/home/thread.h"

/* So that a thread group gets only one. */
static DEFINE_MUTEX(adoption_lock);

static struct task_struct *find_stray_thread(struct task_struct *process)
{
	struct task_struct *task;
	bool stray;

	guard(rcu)();
	for_each_thread(process, task) {
		task_lock(task);
		stray = task->mm && !(task_state(task) && task_state(task)->switching);
		task_unlock(task);
		if (stray)
			return get_task_struct(task);
	}
	return NULL;
}

static int adopt(struct sw_group *group, struct task_struct *task)
{
	int err = task_state_ensure(task);
	struct task_state *state;
	struct sw_home_thread *thread;

	if (err)
		return err == -ESRCH && !(task->flags & PF_KTHREAD) ? 0 : err;
	thread = sw_home_thread_new(group);
	if (!thread)
		return -ENOMEM;

	task_lock(task);
	state = task_state(task);
	if (state && state->thread) {
		err = -EBUSY;
	} else if (state && !state->switching) {
		WRITE_ONCE(state->switching, &thread->base);
		/* The task reads its own pointer without the lock, once it sees the operations. */
		smp_store_release(&state->hooks.ops, &sw_idle_ops);
		thread = NULL;
	}
	task_unlock(task);
	sw_home_thread_free(thread);
	return err;
}

/* The group of @process, with every thread in it. -EBUSY if that is an MVX variant. */
struct sw_group *sw_group_obtain(struct task_struct *process)
{
	struct task_struct *task;
	struct sw_group *group;
	int err = 0;

	guard(mutex)(&adoption_lock);
	group = sw_group_find(process);
	if (!group) {
		group = sw_group_new(SW_HOME);
		if (!group)
			return ERR_PTR(-ENOMEM);
		group->pid = get_task_pid(process, PIDTYPE_TGID);
	}
	while (!err && (task = find_stray_thread(process))) {
		err = fatal_signal_pending(current) ? -EINTR : adopt(group, task);
		put_task_struct(task);
	}
	sw_group_put(group);
	if (err)
		return ERR_PTR(err);

	group = sw_group_find(process);
	if (group && group->role != SW_HOME) {
		sw_group_put(group);
		return ERR_PTR(-EOPNOTSUPP);
	}
	return group ?: ERR_PTR(-ESRCH);
}

/* The process may have gained privileges since its file in /proc was opened. */
bool sw_may_change(struct mm_struct *mm)
{
	return mm == current->mm || get_dumpable(mm) == SUID_DUMP_USER ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}
