// SPDX-License-Identifier: GPL-2.0
/* Starting a shadow for the next program, or finding that it cannot have one. */

#include <linux/binfmts.h>

#include "switch/arch.h"
#include "switch/home/connect.h"
#include "switch/home/exec.h"
#include "switch/home/process.h"

/* Number the points for a program that is to switch, and report any that it lacks. */
int sw_check_points(struct sw_group *group, struct sw_settings *settings,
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

	if (settings.insists && sw_check_points(group, &settings, image))
		return -EREMOTEIO;
	process = sw_home_obtain(group, image, bprm->mm);
	if (IS_ERR(process))
		return PTR_ERR(process);
	err = sw_connect_or_report(process);
	return err == -ENOLINK ? -EREMOTEIO : err;
}

/* The exec hook. The exec fails rather than run a program that should switch and cannot. */
int sw_exec(struct sw_home_thread *thread, struct linux_binprm *bprm)
{
	struct sw_group *group = thread->base.group;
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
void sw_finish_exec(struct sw_home_thread *thread)
{
	struct sw_process *process = sw_process_of(current->mm);
	struct sw_group *group = thread->base.group;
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
		sw_home_set_on(process, true);
	} else if (process) {
		sw_end_shadow(process);
	}
	sw_group_publish(group, &settings);
	mutex_unlock(&group->changing);
}
