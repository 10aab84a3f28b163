/* SPDX-License-Identifier: GPL-2.0 */
/* Reading /proc/popcorn_stats. */
#ifndef POPCORN_STATS_H
#define POPCORN_STATS_H

#include <json-c/json.h>

/* An object of groups, each an object of numbers. NULL if the module has no such file. */
struct json_object *stats_read(void);
/* 0 if there is none. */
uint64_t stats_get(const struct json_object *stats, const char *group, const char *key);

#endif
