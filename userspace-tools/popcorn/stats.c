// SPDX-License-Identifier: GPL-2.0
/* Reading /proc/popcorn_stats. */

#include <limits.h>
#include <string.h>

#include "common/error.h"
#include "common/text.h"
#include "popcorn/stats.h"

#define STATS_PATH "/proc/popcorn_stats"
#define STATS_MAX_SIZE 16384

static void add_line(struct json_object *stats, char *line)
{
	const char *name = strsep(&line, " "), *key = strsep(&line, " ");
	struct json_object *group = json_object_object_get(stats, name);
	unsigned long number;

	if (!line || !text_to_number(line, ULONG_MAX, &number))
		return;
	if (!group) {
		group = need(json_object_new_object());
		json_object_object_add(stats, name, group);
	}
	json_object_object_add(group, key, json_object_new_uint64(number));
}

struct json_object *stats_read(void)
{
	char text[STATS_MAX_SIZE], *rest;
	struct json_object *stats;

	if (text_read_file(STATS_PATH, text, sizeof(text)) < 0)
		return NULL;
	stats = need(json_object_new_object());
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		add_line(stats, line);
	return stats;
}

uint64_t stats_get(const struct json_object *stats, const char *group, const char *key)
{
	return json_object_get_uint64(json_object_object_get(json_object_object_get(stats, group), key));
}
