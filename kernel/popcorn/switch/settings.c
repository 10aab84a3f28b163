// SPDX-License-Identifier: GPL-2.0
/* The files in /proc/PID/popcorn that hold the triggers. */

#include <linux/ctype.h>
#include <linux/sched/mm.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "switch/thread.h"

/* The units in one of what users write. */
#define PER_HERTZ	1000
#define PER_PERCENT	(SW_CERTAIN / 100)

/* Digits, and perhaps a point and as many more as @scale has room for. */
static int parse_decimal(const char *text, u32 scale, u32 max, u32 *result)
{
	u64 value = 0;

	if (!isdigit(*text))
		return -EINVAL;
	for (; isdigit(*text) && value <= max; text++)
		value = 10 * value + (*text - '0') * scale;
	if (*text == '.' && isdigit(text[1]))
		for (text++, scale /= 10; isdigit(*text) && (scale || *text == '0'); text++, scale /= 10)
			value += (*text - '0') * scale;
	if (*text || value > max)
		return -EINVAL;
	*result = value;
	return 0;
}

static void show_decimal(struct seq_file *m, u32 value, u32 scale)
{
	seq_printf(m, "%u%s", value / scale, value % scale ? "." : "");
	for (value %= scale; value; value %= scale) {
		scale /= 10;
		seq_putc(m, '0' + value / scale);
	}
	seq_putc(m, '\n');
}

u32 sw_effective_rate(const struct sw_settings *settings)
{
	const struct sw_triggers *triggers = &settings->triggers;

	if (settings->has_rate)
		return triggers->rate;
	if (triggers->per_input || triggers->probability)
		return 0;
	/* Points that only lead home would never let the thread leave. */
	for (unsigned int i = 0; settings->points && i < settings->points->count; i++)
		if (settings->points->list[i].chance != SW_POINT_HOME)
			return 0;
	return SW_DEFAULT_RATE * PER_HERTZ;
}

static void points_release(struct kref *ref)
{
	kfree(container_of(ref, struct sw_points, ref));
}

void sw_points_put(struct sw_points *points)
{
	if (points)
		kref_put(&points->ref, points_release);
}

/* Static functions may share a name. Sets @unknown to a name that none has, or to NULL. */
int sw_number_points(struct sw_settings *settings, const struct sw_image *image,
		     const char **unknown)
{
	char *names __free(kvfree) = NULL;
	struct sw_triggers *triggers = &settings->triggers;
	const struct sw_points *points = settings->points;

	*unknown = NULL;
	triggers->nr_points = 0;
	if (!points)
		return 0;
	names = sw_image_names(image);
	if (IS_ERR(names))
		return PTR_ERR(no_free_ptr(names));

	for (unsigned int i = 0; i < points->count; i++) {
		u32 number = 0, before = triggers->nr_points;

		for (const char *name = names; *name; name += strlen(name) + 1, number++) {
			if (strcmp(name, points->list[i].name))
				continue;
			if (triggers->nr_points == POPCORN_MAX_POINTS)
				return -E2BIG;
			triggers->points[triggers->nr_points++] =
				(struct sw_point){ number, points->list[i].chance };
		}
		if (triggers->nr_points == before)
			*unknown = points->list[i].name;
		cond_resched();
	}
	return 0;
}

static int parse_point(struct sw_points *points, char *line)
{
	char *name = strsep(&line, " \t");
	u32 chance = SW_POINT_HOME;

	if (!line || strlen(name) > POPCORN_MAX_NAME)
		return -EINVAL;
	for (const char *at = name; *at; at++)
		if (!isgraph(*at) && isascii(*at))
			return -EINVAL;
	line = skip_spaces(line);
	if (strcmp(line, "home") && parse_decimal(line, PER_PERCENT, SW_CERTAIN, &chance))
		return -EINVAL;
	for (unsigned int i = 0; i < points->count; i++)
		if (!strcmp(points->list[i].name, name))
			return -EINVAL;
	if (points->count == POPCORN_MAX_POINTS)
		return -EINVAL;
	strscpy(points->list[points->count].name, name);
	points->list[points->count++].chance = chance;
	return 0;
}

/* NULL for none. */
static struct sw_points *parse_points(char *text)
{
	struct sw_points *points __free(kfree) =
		kzalloc(struct_size(points, list, POPCORN_MAX_POINTS), GFP_KERNEL_ACCOUNT);
	char *line;

	if (!points)
		return ERR_PTR(-ENOMEM);
	kref_init(&points->ref);
	if (str_has_prefix(text, "\xef\xbb\xbf"))
		text += 3;
	while ((line = strsep(&text, "\r\n"))) {
		line = strim(line);
		if (*line && parse_point(points, line))
			return ERR_PTR(-EINVAL);
	}
	return points->count ? no_free_ptr(points) : NULL;
}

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

/* A draw for each input overrides the other triggers, which leave an even chance. */
static u32 uncertainty(const struct sw_settings *settings)
{
	u32 chance = settings->triggers.per_input;

	if (chance)
		return min(chance, SW_CERTAIN - chance);
	return sw_effective_rate(settings) || settings->triggers.probability || settings->points ?
	       SW_CERTAIN / 2 : 0;
}

static bool lowers(const struct sw_settings *old, const struct sw_settings *new)
{
	return (old->on || old->pending) &&
	       (sw_effective_rate(new) < sw_effective_rate(old) ||
		new->triggers.probability < old->triggers.probability ||
		(old->triggers.per_input && !new->triggers.per_input) ||
		uncertainty(new) < uncertainty(old) || new->points != old->points);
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
	if (!may_lower && lowers(&group->settings, &settings))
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

	return parse_decimal(strim(text), PER_HERTZ, POPCORN_MAX_RATE * PER_HERTZ, &value) ?:
	       change(task, RATE, value, NULL, may_lower);
}

int switch_per_input_write(struct task_struct *task, char *text, bool may_lower)
{
	u32 value;

	return parse_decimal(strim(text), PER_PERCENT, SW_CERTAIN, &value) ?:
	       change(task, PER_INPUT, value, NULL, may_lower);
}

int switch_probability_write(struct task_struct *task, char *text, bool may_lower)
{
	u32 value;

	return parse_decimal(strim(text), PER_PERCENT, SW_CERTAIN, &value) ?:
	       change(task, PROBABILITY, value, NULL, may_lower);
}

/* One write replaces the whole list. */
int switch_points_write(struct task_struct *task, char *text, bool may_lower)
{
	struct sw_points *points = parse_points(text);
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

	if (group) {
		guard(spinlock)(&group->lock);
		settings = group->settings;
		if (settings.points)
			kref_get(&settings.points->ref);
	}

	if (which == RATE)
		show_decimal(m, sw_effective_rate(&settings), PER_HERTZ);
	else if (which == PER_INPUT)
		show_decimal(m, settings.triggers.per_input, PER_PERCENT);
	else if (which == PROBABILITY)
		show_decimal(m, settings.triggers.probability, PER_PERCENT);
	for (unsigned int i = 0; which == POINTS && settings.points && i < settings.points->count; i++) {
		seq_printf(m, "%s ", settings.points->list[i].name);
		if (settings.points->list[i].chance == SW_POINT_HOME)
			seq_puts(m, "home\n");
		else
			show_decimal(m, settings.points->list[i].chance, PER_PERCENT);
	}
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
