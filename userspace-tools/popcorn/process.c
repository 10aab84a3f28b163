// SPDX-License-Identifier: GPL-2.0
/* Reading /proc/PID/popcorn/status. */

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/text.h"
#include "popcorn/event_stream.h"
#include "popcorn/process.h"

#define STATUS_MAX_SIZE 8192
#define CGROUP_MAX_SIZE 4096
#define COMM_MAX_SIZE 128

static struct json_object *parse_value(const char *text)
{
	bool negative = text[0] == '-';
	unsigned long number;

	if (text_to_number(text + negative, LONG_MAX, &number))
		return json_object_new_int64(negative ? -(long)number : (long)number);
	return json_object_new_string(text);
}

static ssize_t read_proc(pid_t pid, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return text_read_file(path, text, size);
}

/* A process chooses its own name, and JSON has to be valid UTF-8. */
static struct json_object *read_comm(pid_t pid)
{
	char raw[COMM_MAX_SIZE], escaped[4 * COMM_MAX_SIZE];
	ssize_t len = read_proc(pid, "comm", raw, sizeof(raw));

	raw[len > 0 ? len - 1 : 0] = '\0';
	text_escape(escaped, sizeof(escaped), raw);
	return json_object_new_string(escaped);
}

struct json_object *process_read(pid_t pid, const char *name)
{
	char text[STATUS_MAX_SIZE], *line, *rest;
	struct json_object *status;

	if (read_proc(pid, name, text, sizeof(text)) < 0)
		return NULL;
	status = json_object_new_object();
	if (!status)
		return NULL;
	json_object_object_add(status, "pid", json_object_new_int(pid));
	json_object_object_add(status, "comm", read_comm(pid));

	for (line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char *value = strchr(line, ':');

		if (value) {
			*value++ = '\0';
			json_object_object_add(status, line, parse_value(value + strspn(value, " \t")));
		}
	}
	return status;
}

struct json_object *process_status(pid_t pid)
{
	return process_read(pid, "popcorn/status");
}

pid_t process_id(const struct json_object *status)
{
	return json_object_get_int(json_object_object_get(status, "pid"));
}

char *process_service(pid_t pid, bool of_system)
{
	char text[CGROUP_MAX_SIZE] = "", *rest;
	const char *unit = "";

	read_proc(pid, "cgroup", text, sizeof(text));
	for (char *part = strtok_r(text, "/\n", &rest); part; part = strtok_r(NULL, "/\n", &rest))
		if (!strcmp(strrchr(part, '.') ?: "", ".service") && !(of_system && *unit))
			unit = part;
	return need(strdup(unit));
}

bool process_is_protected(const struct json_object *status)
{
	return strcmp(json_text(status, "mode"), "off") != 0 ||
	       (!strcmp(json_text(status, "isolated"), "yes") && !*json_text(status, "unprotected"));
}

static bool is_listed(const struct json_object *status)
{
	return process_is_protected(status) || *json_text(status, "unprotected") ||
	       strcmp(json_text(status, "pending"), "none") != 0;
}

static struct json_object *list_processes(bool all)
{
	DIR *proc = opendir("/proc");
	struct json_object *list;
	struct dirent *entry;

	if (!proc)
		return NULL;
	list = json_object_new_array();
	while (list && (entry = readdir(proc))) {
		struct json_object *status = NULL;
		unsigned long pid;

		if (text_to_number(entry->d_name, INT_MAX, &pid))
			status = process_status(pid);
		if (status && (all || is_listed(status)))
			json_object_array_add(list, status);
		else
			json_object_put(status);
	}
	closedir(proc);
	return list;
}

struct json_object *process_list(void)
{
	return list_processes(false);
}

struct json_object *process_list_all(void)
{
	return list_processes(true);
}
