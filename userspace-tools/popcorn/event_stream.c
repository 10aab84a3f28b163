// SPDX-License-Identifier: GPL-2.0
/* Reading events from /dev/popcorn. */

#include <unistd.h>

#include "popcorn/event_stream.h"

/* A read with room for the longest line gives exactly one. */
bool event_read(int device, struct event_line *line)
{
	ssize_t len = read(device, line->text, sizeof(line->text) - 1);

	if (len <= 0)
		return false;
	line->text[len] = '\0';
	return true;
}

const char *json_text(const struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}
