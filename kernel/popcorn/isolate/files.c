// SPDX-License-Identifier: GPL-2.0
/* /proc/PID/popcorn/isolate, and isolation's lines in status. */

#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>
#include <linux/string_choices.h>

#include "core/task.h"
#include "isolate/isolate.h"
#include "isolate/limits.h"
#include "isolate/pool.h"

#define KIB(pages)	((pages) << (PAGE_SHIFT - 10))

/* The first thread may have exited and left the others running. */
static bool wants_isolation(struct task_struct *process)
{
	struct task_struct *task;

	guard(rcu)();
	for_each_thread(process, task)
		if (task_settings(task).isolate)
			return true;
	return false;
}

int isolate_setting_show(struct seq_file *m, struct task_struct *process)
{
	seq_printf(m, "%d\n", wants_isolation(process));
	return 0;
}

/*
 * Any thread may be the one that execs. Returns a live one that has no state to
 * keep the setting in, with a reference, or NULL. Sets @found if any has state.
 */
static struct task_struct *set_threads(struct task_struct *process, bool isolate, bool *found)
{
	struct task_struct *task, *stateless = NULL;

	guard(rcu)();
	for_each_thread(process, task) {
		task_lock(task);
		if (task_state(task)) {
			task_state(task)->settings.isolate = isolate;
			*found = true;
		} else if (isolate && !stateless && task->mm && !(task->flags & PF_KTHREAD)) {
			stateless = get_task_struct(task);
		}
		task_unlock(task);
	}
	return stateless;
}

int isolate_setting_write(struct task_struct *process, char *text, bool may_lower)
{
	struct task_struct *task;
	bool isolate, found = false;
	int err;

	text = strim(text);
	isolate = !strcmp(text, "1");
	if (!isolate && strcmp(text, "0"))
		return -EINVAL;
	if (!isolate && !may_lower)
		return wants_isolation(process) ? -EPERM : 0;

	while ((task = set_threads(process, isolate, &found))) {
		err = fatal_signal_pending(current) ? -EINTR : task_state_ensure(task);
		put_task_struct(task);
		if (err && err != -ESRCH)
			return err;
		cond_resched();
	}
	return isolate && !found ? -ESRCH : 0;
}

static struct popcorn_pool *pin_pool_of(struct task_struct *process)
{
	struct popcorn_pool *pool = NULL;
	struct task_struct *task;

	guard(rcu)();
	for_each_thread(process, task) {
		task_lock(task);
		if (task->mm && !(task->flags & PF_KTHREAD))
			pool = mm_popcorn_pool(task->mm);
		if (pool)
			arena_owner_pin(&pool->owner);
		task_unlock(task);
		if (pool)
			break;
	}
	return pool;
}

void isolate_show_status(struct seq_file *m, struct task_struct *process)
{
	struct popcorn_pool *pool = pin_pool_of(process);
	struct arena_usage data, tables;

	seq_printf(m, "isolated: %s\n", str_yes_no(pool));
	if (!pool)
		return;
	data = arena_usage(&pool->data);
	tables = arena_usage(&pool->tables);
	seq_printf(m, "isolated_data_kib: %lu\n", KIB(data.used));
	seq_printf(m, "isolated_tables_kib: %lu\n", KIB(tables.used));
	seq_printf(m, "isolated_guards_kib: %lu\n", KIB(data.guards + tables.guards));
	seq_printf(m, "isolated_slack_kib: %lu\n", KIB(data.slack + tables.slack));
	seq_printf(m, "guard_width_kib: %lu\n", pool->data.guard * UNIT_KIB);
	arena_owner_unpin(&pool->owner);
}
