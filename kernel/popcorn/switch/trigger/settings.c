// SPDX-License-Identifier: GPL-2.0
/* Parsing, showing and comparing the settings of the triggers. */

#include <linux/ctype.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "switch/trigger/settings.h"

/* Digits, and perhaps a point and as many more as @scale has room for. */
int sw_parse_decimal(const char *text, u32 scale, u32 max, u32 *result)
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

void sw_show_decimal(struct seq_file *m, u32 value, u32 scale)
{
	seq_printf(m, "%u%s", value / scale, value % scale ? "." : "");
	for (value %= scale; value; value %= scale) {
		scale /= 10;
		seq_putc(m, '0' + value / scale);
	}
	seq_putc(m, '\n');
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
	if (strcmp(line, "home") && sw_parse_decimal(line, SW_PER_PERCENT, SW_CERTAIN, &chance))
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
struct sw_points *sw_parse_points(char *text)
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

void sw_show_points(struct seq_file *m, const struct sw_points *points)
{
	for (unsigned int i = 0; points && i < points->count; i++) {
		seq_printf(m, "%s ", points->list[i].name);
		if (points->list[i].chance == SW_POINT_HOME)
			seq_puts(m, "home\n");
		else
			sw_show_decimal(m, points->list[i].chance, SW_PER_PERCENT);
	}
}

/*
 * Number the points by their places in @names, which an empty name ends. Static
 * functions may share a name. Sets @unknown to a name that none has, or to NULL.
 */
int sw_match_points(struct sw_settings *settings, const char *names, const char **unknown)
{
	struct sw_triggers *triggers = &settings->triggers;
	const struct sw_points *points = settings->points;

	*unknown = NULL;
	triggers->nr_points = 0;
	for (unsigned int i = 0; points && i < points->count; i++) {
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
	return SW_DEFAULT_RATE * SW_PER_HERTZ;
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

/* Whether the change makes a protected process easier to predict. */
bool sw_lowers(const struct sw_settings *old, const struct sw_settings *new)
{
	return (old->on || old->pending) &&
	       (sw_effective_rate(new) < sw_effective_rate(old) ||
		new->triggers.probability < old->triggers.probability ||
		(old->triggers.per_input && !new->triggers.per_input) ||
		uncertainty(new) < uncertainty(old) || new->points != old->points);
}
