// SPDX-License-Identifier: GPL-2.0
/* A thread group's settings, and getting them to its threads. */

#include <linux/capability.h>
#include <linux/sched/coredump.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "core/event.h"
#include "switch/thread.h"

/* So that a thread group gets only one. */
static DEFINE_MUTEX(adoption_lock);

struct sw_group *sw_group_new(void)
{
	struct sw_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);

	if (group) {
		kref_init(&group->ref);
		mutex_init(&group->changing);
		spin_lock_init(&group->lock);
		group->settings.triggers.rate = sw_effective_rate(&group->settings);
	}
	return group;
}

void sw_group_inherit(struct sw_group *group, struct sw_group *parent, struct task_struct *child)
{
	group->pid = get_pid(task_tgid(child));
	guard(spinlock)(&parent->lock);
	group->settings = parent->settings;
	if (group->settings.points)
		kref_get(&group->settings.points->ref);
}

struct sw_group *sw_group_get(struct sw_group *group)
{
	kref_get(&group->ref);
	return group;
}

static void group_release(struct kref *ref)
{
	struct sw_group *group = container_of(ref, struct sw_group, ref);

	sw_points_put(group->settings.points);
	put_pid(group->pid);
	kfree(group);
}

void sw_group_put(struct sw_group *group)
{
	if (!IS_ERR_OR_NULL(group))
		kref_put(&group->ref, group_release);
}

/* A child has its parent's group until just before it first runs. */
struct sw_group *sw_group_find(struct task_struct *process)
{
	struct sw_group *group = NULL;
	struct task_state *state;
	struct task_struct *task;

	guard(rcu)();
	for_each_thread(process, task) {
		task_lock(task);
		state = task_state(task);
		if (state && state->switching && state->switching->group->pid == task_tgid(task))
			group = sw_group_get(state->switching->group);
		task_unlock(task);
		if (group)
			break;
	}
	return group;
}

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
	struct sw_thread *thread;

	if (err)
		return err == -ESRCH && !(task->flags & PF_KTHREAD) ? 0 : err;
	thread = sw_thread_new(group);
	if (!thread)
		return -ENOMEM;

	task_lock(task);
	state = task_state(task);
	if (state && state->thread) {
		err = -EBUSY;
	} else if (state && !state->switching) {
		WRITE_ONCE(state->switching, thread);
		/* The task reads its own pointer without the lock, once it sees the operations. */
		smp_store_release(&state->hooks.ops, &sw_idle_ops);
		thread = NULL;
	}
	task_unlock(task);
	sw_thread_free(thread);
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
		group = sw_group_new();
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
	if (group && group->is_shadow) {
		sw_group_put(group);
		return ERR_PTR(-EOPNOTSUPP);
	}
	return group ?: ERR_PTR(-ESRCH);
}

/* Each thread takes the settings over when it next returns to user mode. */
void sw_group_publish(struct sw_group *group, const struct sw_settings *settings)
{
	struct sw_points *old = group->settings.points;
	struct task_struct *process, *task;

	lockdep_assert_held(&group->changing);
	if (settings->points)
		kref_get(&settings->points->ref);
	scoped_guard(spinlock, &group->lock) {
		group->settings = *settings;
		group->settings.triggers.rate = sw_effective_rate(settings);
		WRITE_ONCE(group->generation, group->generation + 1);
	}
	sw_points_put(old);

	guard(rcu)();
	process = pid_task(group->pid, PIDTYPE_TGID);
	if (!process)
		return;
	for_each_thread(process, task) {
		task_lock(task);
		if (task_state(task) && task_state(task)->switching)
			popcorn_task_queue_start(task);
		task_unlock(task);
	}
}

/* The first thread may have exited and left the others running. */
struct mm_struct *sw_get_mm(struct pid *pid)
{
	struct task_struct *process, *task;
	struct mm_struct *mm = NULL;

	guard(rcu)();
	process = pid_task(pid, PIDTYPE_TGID);
	if (!process)
		return NULL;
	for_each_thread(process, task) {
		mm = get_task_mm(task);
		if (mm)
			break;
	}
	return mm;
}

/* The process may have gained privileges since its file in /proc was opened. */
bool sw_may_change(struct mm_struct *mm)
{
	return mm == current->mm || get_dumpable(mm) == SUID_DUMP_USER ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static struct event *begin_event(struct pid *pid, const char *kind, const struct va_format *text)
{
	struct event_subject subject;
	struct task_struct *task;

	task = get_pid_task(pid, PIDTYPE_TGID);
	if (!task)
		return NULL;
	event_subject_of(&subject, task);
	put_task_struct(task);
	return event_begin(kind, &subject, "%pV", text);
}

void sw_report(struct pid *pid, const char *kind, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	event_end(begin_event(pid, kind, &(struct va_format){ fmt, &args }));
	va_end(args);
}

/* Kill the group. Its exit hook makes the parent see @exit_code, as wait() gives it. */
void sw_group_kill(struct sw_group *group, int exit_code)
{
	cmpxchg(&group->exit_code, 0, exit_code);
	if (group->pid)
		kill_pid(group->pid, SIGKILL, 1);
}

/* The program cannot go on protected. The event comes before the parent can notice. */
void sw_group_lose(struct sw_group *group, int node, const char *fmt, ...)
{
	struct event *event;
	va_list args;

	if (!group->is_shadow && !cmpxchg(&group->exit_code, 0, POPCORN_EXIT_PEER_LOST << 8)) {
		va_start(args, fmt);
		event = begin_event(group->pid, "peer-lost", &(struct va_format){ fmt, &args });
		va_end(args);
		if (node >= 0)
			event_number(event, "node", node);
		event_end(event);
	}
	sw_group_kill(group, POPCORN_EXIT_PEER_LOST << 8);
}
