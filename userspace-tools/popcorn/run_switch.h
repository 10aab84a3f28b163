/* SPDX-License-Identifier: GPL-2.0 */
/* The triggers of popcorn run --switch. */
#ifndef POPCORN_RUN_SWITCH_H
#define POPCORN_RUN_SWITCH_H

#include <linux/popcorn_switch.h>
#include <stddef.h>

/* Numbers stay as they were typed, once checked. NULL for an option that was not given. */
struct triggers {
	const char *rate;
	const char *per_input;
	const char *probability;
	size_t nr_points;
	struct point {
		char function[POPCORN_MAX_NAME + 1];
		const char *percent;	/* or "home" */
	} points[POPCORN_MAX_POINTS];
};

/* These exit on a mistake. */
const char *triggers_parse_rate(const char *value);
const char *triggers_parse_percent(const char *option, const char *value);
void triggers_add_at(struct triggers *triggers, const char *value);
void triggers_add_home_at(struct triggers *triggers, const char *function);
void triggers_check_functions(const struct triggers *triggers, const char *path);

/* The points as /proc/PID/popcorn/points takes them, in a static buffer. */
const char *triggers_points_text(const struct triggers *triggers);

#endif
