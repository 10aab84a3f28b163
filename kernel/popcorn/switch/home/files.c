// SPDX-License-Identifier: GPL-2.0
/* The files in /proc/PID/popcorn that hold the triggers. */

#include <linux/string.h>

#include "switch/home/adopt.h"
#include "switch/home/thread.h"
#include "switch/switch.h"

/* Names are checked against the program that runs, unless it is one that cannot switch. */
static int check_points(struct sw_settings *settings, struct mm_struct *mm)
{
	struct sw_image *image = sw_image_of(mm);
	const char *unknown;
	int err;

	if (IS_ERR(image))
		return PTR_ERR(image) == -ENOEXEC && !settings->on ? 0 : PTR_ERR(image);
	err = sw_number_points(settings, image, &unknown);
	sw_image_put(image);
	return err == -E2BIG || unknown ? -EINVAL : err;
}

enum setting { RATE, PER_INPUT, PROBABILITY, POINTS };

static int apply(struct sw_group *group, struct mm_struct *mm, enum setting which, u32 value,
		 struct sw_points *points, bool may_lower)
{
	struct sw_settings settings = group->settings;
	struct sw_process *process = sw_process_of(mm);
	int err = 0;

	if (which == RATE) {
		settings.triggers.rate = value;
		settings.has_rate = true;
	} else if (which == PER_INPUT) {
		settings.triggers.per_input = value;
	} else if (which == PROBABILITY) {
		settings.triggers.probability = value;
	} else {
		settings.points = points;
		err = check_points(&settings, mm);
	}
	if (err)
		return err;
	if (!may_lower && sw_lowers(&group->settings, &settings))
		return -EPERM;
	sw_group_publish(group, &settings);
	if (process && process->group == group)
		sw_call_home(process, false);
	return 0;
}

static int change(struct task_struct *task, enum setting which, u32 value,
		  struct sw_points *points, bool may_lower)
{
	struct sw_group *group __free(sw_group_put) = sw_group_obtain(task);
	struct mm_struct *mm;
	int err;

	if (IS_ERR(group))
		return PTR_ERR(group);
	if (mutex_lock_killable(&group->changing))
		return -EINTR;
	mm = sw_get_mm(group->pid);
	if (!mm)
		err = -ESRCH;
	else
		err = sw_may_change(mm) ? apply(group, mm, which, value, points, may_lower) : -EPERM;
	mutex_unlock(&group->changing);
	if (mm)
		mmput(mm);
	return err;
}

int switch_rate_write(struct task_struct *task, char *text, bool may_lower)
{
	u32 value;

	return sw_parse_decimal(strim(text), SW_PER_HERTZ, POPCORN_MAX_RATE * SW_PER_HERTZ, &value) ?:
	       change(task, RATE, value, NULL, may_lower);
}

int switch_per_input_write(struct task_struct *task, char *text, bool may_lower)
{
	u32 value;

	return sw_parse_decimal(strim(text), SW_PER_PERCENT, SW_CERTAIN, &value) ?:
	       change(task, PER_INPUT, value, NULL, may_lower);
}

int switch_probability_write(struct task_struct *task, char *text, bool may_lower)
{
	u32 value;

	return sw_parse_decimal(strim(text), SW_PER_PERCENT, SW_CERTAIN, &value) ?:
	       change(task, PROBABILITY, value, NULL, may_lower);
}

/* One write replaces the whole list. */
int switch_points_write(struct task_struct *task, char *text, bool may_lower)
{
	struct sw_points *points = sw_parse_points(text);
	int err;

	if (IS_ERR(points))
		return PTR_ERR(points);
	err = change(task, POINTS, 0, points, may_lower);
	sw_points_put(points);
	return err;
}

static int show(struct seq_file *m, struct task_struct *task, enum setting which)
{
	struct sw_group *group __free(sw_group_put) = sw_group_find(task);
	struct sw_settings settings = {};

	if (group)
		sw_group_read(group, &settings);
	if (which == RATE)
		sw_show_decimal(m, sw_effective_rate(&settings), SW_PER_HERTZ);
	else if (which == PER_INPUT)
		sw_show_decimal(m, settings.triggers.per_input, SW_PER_PERCENT);
	else if (which == PROBABILITY)
		sw_show_decimal(m, settings.triggers.probability, SW_PER_PERCENT);
	else
		sw_show_points(m, settings.points);
	sw_points_put(settings.points);
	return 0;
}

int switch_rate_show(struct seq_file *m, struct task_struct *task)
{
	return show(m, task, RATE);
}

int switch_per_input_show(struct seq_file *m, struct task_struct *task)
{
	return show(m, task, PER_INPUT);
}

int switch_probability_show(struct seq_file *m, struct task_struct *task)
{
	return show(m, task, PROBABILITY);
}

int switch_points_show(struct seq_file *m, struct task_struct *task)
{
	return show(m, task, POINTS);
}
