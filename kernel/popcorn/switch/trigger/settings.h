/* SPDX-License-Identifier: GPL-2.0 */
/* What users can ask of switching, and its form in text. */
#ifndef _POPCORN_SWITCH_TRIGGER_SETTINGS_H
#define _POPCORN_SWITCH_TRIGGER_SETTINGS_H

#include <linux/kref.h>

#include "switch/wire.h"

struct seq_file;

/* The units in one of what users write. */
#define SW_PER_HERTZ	1000
#define SW_PER_PERCENT	(SW_CERTAIN / 100)

/* Functions by name. It never changes. */
struct sw_points {
	struct kref ref;
	unsigned int count;
	struct {
		u32 chance;
		char name[POPCORN_MAX_NAME + 1];
	} list[];
};

/**
 * struct sw_settings - the part that a child inherits
 * @on: the threads switch.
 * @pending: they will, after the exec of a binary that can.
 * @insists: an exec of any other binary fails.
 * @was_on: @pending because the process has executed one that cannot.
 * @has_rate: the rate was set, and is not just the default.
 * @points: may be NULL.
 * @triggers: with @points numbered for the binary that runs, while @on.
 */
struct sw_settings {
	bool on;
	bool pending;
	bool insists;
	bool was_on;
	bool has_rate;
	struct sw_points *points;
	struct sw_triggers triggers;
};

int sw_parse_decimal(const char *text, u32 scale, u32 max, u32 *result);
void sw_show_decimal(struct seq_file *m, u32 value, u32 scale);

struct sw_points *sw_parse_points(char *text);
void sw_show_points(struct seq_file *m, const struct sw_points *points);
void sw_points_put(struct sw_points *points);
int sw_match_points(struct sw_settings *settings, const char *names, const char **unknown);

u32 sw_effective_rate(const struct sw_settings *settings);
bool sw_lowers(const struct sw_settings *old, const struct sw_settings *new);

#endif /* _POPCORN_SWITCH_TRIGGER_SETTINGS_H */
