// SPDX-License-Identifier: GPL-2.0
/* Turning switching on and off, in a running process and at an exec. */

#include <linux/binfmts.h>
#include <linux/capability.h>
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "switch/arch.h"
#include "switch/page.h"

#define QUIET_POLL_MS	10
#define QUIET_WAIT_MS	5000

static void put_mm(struct mm_struct *mm)
{
	if (mm)
		mmput(mm);
}

DEFINE_FREE(sw_image_put, struct sw_image *, sw_image_put(_T))
DEFINE_FREE(put_pid, struct pid *, put_pid(_T))
DEFINE_FREE(sw_mmput, struct mm_struct *, put_mm(_T))

bool switch_protects_current(void)
{
	const struct sw_thread *thread = sw_current();
	const struct sw_group *group = thread ? thread->group : NULL;

	return group && (group->is_shadow || READ_ONCE(group->settings.on) ||
			 READ_ONCE(group->settings.was_on));
}

/* Or a user could give a set-user-ID program's other half, and so its privileges, to anyone. */
static void deny_new_privileges(struct task_struct *process)
{
	struct task_struct *task;

	if (ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN))
		return;
	guard(rcu)();
	for_each_thread(process, task)
		task_set_no_new_privs(task);
}

/* A thread that has not taken the settings over may be in a call that the hook did not see. */
static bool is_accounted_for(struct task_struct *task, u32 generation)
{
	const struct task_state *state = task_state(task);
	int nr;

	if (!task->mm || task == current)
		return true;
	if (!state || !state->switching)
		return false;
	/* Pairs with sw_thread_settle(). */
	if (smp_load_acquire(&state->switching->generation) == generation)
		return true;
	nr = syscall_get_nr(task, task_pt_regs(task));
	return !sw_changes_layout(nr) && nr != __NR_execve && nr != __NR_execveat;
}

static bool all_accounted_for(struct task_struct *process, u32 generation)
{
	struct task_struct *task;
	bool all = true;

	guard(rcu)();
	for_each_thread(process, task) {
		task_lock(task);
		all &= is_accounted_for(task, generation);
		task_unlock(task);
	}
	return all;
}

/* Afterwards every change to the mappings goes through the hook. */
static int hook_all_threads(struct sw_group *group, struct task_struct *task)
{
	sw_group_publish(group, &group->settings);
	for (int waited = 0; waited < QUIET_WAIT_MS; waited += QUIET_POLL_MS) {
		/* A thread in user mode has been through the kernel by then. */
		synchronize_rcu();
		if (all_accounted_for(task, group->generation))
			return 0;
		if (fatal_signal_pending(current))
			return -EINTR;
		/* One that was being made just then has no state yet. */
		sw_group_put(sw_group_obtain(task));
		sw_group_publish(group, &group->settings);
		msleep(QUIET_POLL_MS);
	}
	return -EBUSY;
}

static bool fits_both_isas(struct mm_struct *mm)
{
	bool fits;

	mmap_read_lock(mm);
	fits = !find_vma(mm, SW_ADDRESS_LIMIT);
	mmap_read_unlock(mm);
	return fits;
}

static int connect(struct sw_process *process)
{
	int err;

	if (mutex_lock_killable(&process->connecting))
		return -EINTR;
	err = sw_connect(process);
	if (err && err != -EINTR)
		sw_report(process->group->pid, "start-failed", "%s", process->reason);
	mutex_unlock(&process->connecting);
	return err;
}

static int number_points(struct sw_group *group, struct sw_settings *settings,
			 const struct sw_image *image)
{
	const char *unknown;
	int err = sw_number_points(settings, image, &unknown);

	if (!err && !unknown)
		return 0;
	if (err)
		sw_report(group->pid, "start-failed", "cannot look the points up in %s (%pe)",
			  image->path, ERR_PTR(err));
	else
		sw_report(group->pid, "start-failed", "%s has no migration point in a function \"%s\"",
			  image->path, unknown);
	return err ?: -EINVAL;
}

static int turn_on(struct sw_group *group, struct task_struct *task, struct sw_image *image,
		   struct mm_struct *mm)
{
	struct sw_settings settings = group->settings;
	struct mm_struct *now __free(sw_mmput) = NULL;
	struct sw_process *process;
	int err;

	if (settings.on)
		return 0;
	if (!sw_may_change(mm))
		return -EPERM;
	err = number_points(group, &settings, image);
	if (err)
		return err;
	process = sw_process_obtain(group, image, mm);
	if (IS_ERR(process))
		return PTR_ERR(process);
	deny_new_privileges(task);
	err = process->group == group ? hook_all_threads(group, task) : -EBUSY;
	if (err)
		return err;
	now = sw_get_mm(group->pid);
	if (now != mm)
		return -EAGAIN;
	if (!fits_both_isas(mm)) {
		sw_report(group->pid, "start-failed", "the process has memory above x86-64's limit");
		return -ERANGE;
	}
	err = connect(process);
	if (err)
		return err;

	settings.on = true;
	settings.pending = false;
	sw_process_set_on(process, true);
	sw_group_publish(group, &settings);
	sw_review_mappings(process);
	return 0;
}

int switch_turn_on(struct task_struct *task)
{
	struct pid *pid __free(put_pid) = get_task_pid(task, PIDTYPE_TGID);
	struct mm_struct *mm __free(sw_mmput) = sw_get_mm(pid);
	struct sw_image *image __free(sw_image_put) = NULL;
	struct sw_group *group __free(sw_group_put) = NULL;
	int err;

	if (!mm)
		return -ESRCH;
	image = sw_image_of(mm);
	if (IS_ERR(image)) {
		sw_report(pid, "start-failed", "the program %s", sw_image_problem(PTR_ERR(image)));
		return PTR_ERR(image);
	}
	group = sw_group_obtain(task);
	if (IS_ERR(group))
		return PTR_ERR(group);
	if (mutex_lock_killable(&group->changing))
		return -EINTR;
	err = turn_on(group, task, image, mm);
	mutex_unlock(&group->changing);
	return err;
}

static void end_shadow(struct sw_process *process)
{
	guard(mutex)(&process->lock);
	sw_disconnect(process);
}

static int bring_home(struct sw_process *process)
{
	int err;

	/* A thread that is starting the shadow finds switching off once it has. */
	if (mutex_lock_killable(&process->connecting))
		return -EINTR;
	mutex_unlock(&process->connecting);
	err = sw_gather(process) ?: sw_recall_all(process);
	if (!err) {
		end_shadow(process);
		sw_process_set_on(process, false);
	}
	return err;
}

static int turn_off(struct sw_group *group, bool may_lower)
{
	struct mm_struct *mm __free(sw_mmput) = sw_get_mm(group->pid);
	struct sw_process *process = mm ? sw_process_of(mm) : NULL;
	struct sw_settings before = group->settings, settings = before;
	int err = 0;

	if (!settings.on && !settings.pending)
		return 0;
	if (!may_lower)
		return -EPERM;
	settings.on = false;
	settings.pending = false;
	settings.insists = false;
	settings.was_on = false;
	sw_group_publish(group, &settings);
	if (process && process->group == group)
		err = bring_home(process);
	if (err)
		sw_group_publish(group, &before);
	return err;
}

/* Returns when the threads and their pages are home, or fails and changes nothing. */
int switch_turn_off(struct task_struct *task, bool may_lower)
{
	struct sw_group *group __free(sw_group_put) = sw_group_find(task);
	int err;

	if (!group)
		return 0;
	if (group->is_shadow)
		return may_lower ? -EOPNOTSUPP : -EPERM;
	if (mutex_lock_killable(&group->changing))
		return -EINTR;
	err = turn_off(group, may_lower);
	mutex_unlock(&group->changing);
	return err;
}

/* POPCORN_IOC_SWITCH_AT_EXEC */
int switch_at_next_exec(void)
{
	struct sw_group *group __free(sw_group_put) = sw_group_obtain(current);
	struct sw_settings settings;

	if (IS_ERR(group))
		return PTR_ERR(group);
	if (task_settings(current).mvx_pending)
		return -EBUSY;
	if (mutex_lock_killable(&group->changing))
		return -EINTR;
	deny_new_privileges(current);
	settings = group->settings;
	settings.pending = !settings.on;
	settings.insists = true;
	sw_group_publish(group, &settings);
	mutex_unlock(&group->changing);
	return 0;
}

static int start_for_exec(struct sw_group *group, struct linux_binprm *bprm)
{
	struct sw_image *image __free(sw_image_put) = sw_image_read(bprm->file);
	struct sw_settings settings = group->settings;
	struct sw_process *process;
	int err;

	if (IS_ERR(image) && (settings.insists || PTR_ERR(image) == -ENOMEM)) {
		sw_report(group->pid, "start-failed", "%s %s", bprm->interp,
			  sw_image_problem(PTR_ERR(image)));
		return -EREMOTEIO;
	}
	if (IS_ERR(image)) {
		/* Once, and not for every program that a script goes on to run. */
		if (settings.on)
			sw_report(group->pid, "stays-home", "the process stays home, because %s %s",
				  bprm->interp, sw_image_problem(PTR_ERR(image)));
		return 0;
	}

	if (settings.insists && number_points(group, &settings, image))
		return -EREMOTEIO;
	process = sw_process_obtain(group, image, bprm->mm);
	if (IS_ERR(process))
		return PTR_ERR(process);
	err = connect(process);
	return err == -ENOLINK ? -EREMOTEIO : err;
}

/* The exec hook. The exec fails rather than run a program that should switch and cannot. */
int sw_exec(struct sw_thread *thread, struct linux_binprm *bprm)
{
	struct sw_group *group = thread->group;
	int err = 0;

	if (mutex_lock_killable(&group->changing))
		return -EINTR;
	if (group->settings.on || group->settings.pending)
		err = start_for_exec(group, bprm);
	mutex_unlock(&group->changing);
	thread->has_execed = !err;
	return err;
}

/* The old program's threads are gone, so the settings can be the new one's. */
void sw_finish_exec(struct sw_thread *thread)
{
	struct sw_process *process = sw_process_of(current->mm);
	struct sw_group *group = thread->group;
	struct sw_settings settings;
	const char *unknown;
	bool wanted;

	thread->has_execed = false;
	sw_forget_thread_pointer();
	if (mutex_lock_killable(&group->changing))
		return;
	settings = group->settings;
	wanted = settings.on || settings.pending;
	settings.on = wanted && process;
	settings.pending = wanted && !process;
	settings.was_on = settings.pending;
	settings.insists = false;
	if (settings.on) {
		/* The names may have been meant for the program before. */
		if (sw_number_points(&settings, process->image, &unknown))
			sw_group_lose(group, -1, "cannot look the points up in the new program");
		sw_process_set_on(process, true);
	} else if (process) {
		end_shadow(process);
	}
	sw_group_publish(group, &settings);
	mutex_unlock(&group->changing);
}
