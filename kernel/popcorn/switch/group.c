// SPDX-License-Identifier: GPL-2.0
/* A thread group's settings, and getting them to its threads. */

#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "core/assert.h"
#include "core/event.h"
#include "core/task.h"
#include "switch/group.h"

struct sw_group *sw_group_new(enum sw_role role)
{
	struct sw_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);

	if (group) {
		kref_init(&group->ref);
		group->role = role;
		mutex_init(&group->changing);
		spin_lock_init(&group->lock);
		group->settings.triggers.rate = sw_effective_rate(&group->settings);
	}
	return group;
}

/* The caller gets a reference to the points. */
void sw_group_read(struct sw_group *group, struct sw_settings *settings)
{
	guard(spinlock)(&group->lock);
	*settings = group->settings;
	if (settings->points)
		kref_get(&settings->points->ref);
}

void sw_group_inherit(struct sw_group *group, struct sw_group *parent, struct task_struct *child)
{
	group->pid = get_pid(task_tgid(child));
	sw_group_read(parent, &group->settings);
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

/* As sw_match_points(), by the names in @image. */
int sw_number_points(struct sw_settings *settings, const struct sw_image *image,
		     const char **unknown)
{
	char *names = settings->points ? sw_image_names(image) : NULL;
	int err;

	*unknown = NULL;
	settings->triggers.nr_points = 0;
	if (IS_ERR(names))
		return PTR_ERR(names);
	err = sw_match_points(settings, names, unknown);
	kvfree(names);
	return err;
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

	popcorn_assert(group->role == SW_HOME);
	if (!cmpxchg(&group->exit_code, 0, POPCORN_EXIT_PEER_LOST << 8)) {
		va_start(args, fmt);
		event = begin_event(group->pid, "peer-lost", &(struct va_format){ fmt, &args });
		va_end(args);
		if (node >= 0)
			event_number(event, "node", node);
		event_end(event);
	}
	sw_group_kill(group, POPCORN_EXIT_PEER_LOST << 8);
}
