/* SPDX-License-Identifier: GPL-2.0 */
/* Reading events from /dev/popcorn. */
#ifndef POPCORN_EVENT_STREAM_H
#define POPCORN_EVENT_STREAM_H

#include <json-c/json.h>
#include <linux/popcorn.h>
#include <stdbool.h>

struct event_line {
	char text[POPCORN_EVENT_LINE_MAX + 1];
};

/* Returns false with errno set, to EAGAIN at the end. */
bool event_read(int device, struct event_line *line);

/* The value of a key as text, or "" without one. */
const char *json_text(const struct json_object *object, const char *key);

#endif
