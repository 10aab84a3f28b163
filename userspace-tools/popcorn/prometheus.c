// SPDX-License-Identifier: GPL-2.0
/* popcorn status --prometheus */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/device.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/event_stream.h"
#include "popcorn/peers.h"
#include "popcorn/process.h"
#include "popcorn/prometheus.h"

#define CGROUP_MAX_SIZE 4096

static void begin_gauge(const char *name, const char *help)
{
	printf("# HELP popcorn_%s %s\n# TYPE popcorn_%s gauge\n", name, help, name);
}

static void print_gauge(const char *name, const char *help, int value)
{
	begin_gauge(name, help);
	printf("popcorn_%s %d\n", name, value);
}

static void print_name(const char *name)
{
	for (; *name; name++)
		putchar(isalnum((unsigned char)*name) ? *name : '_');
}

static void print_label(const char *before, const char *name, const char *value)
{
	char escaped[1024];

	text_escape(escaped, sizeof(escaped), value);
	fputs(before, stdout);
	print_name(name);
	fputs("=\"", stdout);
	for (const char *c = escaped; *c; c++)
		printf(*c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
	putchar('"');
}

static void print_peers(const struct peers *peers, const char *name, const char *help,
			bool encryption)
{
	begin_gauge(name, help);
	for (unsigned int node = 0; node < peers->count; node++) {
		const struct peer *peer = &peers->peer[node];

		if (peer->self || (encryption && !peer->online))
			continue;
		printf("popcorn_%s{node=\"%u\"", name, node);
		print_label(",", "address", peer->address);
		printf("} %d\n", encryption ? peer->encrypted : peer->online);
	}
}

/* The systemd service whose control group holds the process, or "". */
static struct json_object *unit_of(const struct json_object *process)
{
	char *path = format("/proc/%s/cgroup", json_text(process, "pid"));
	char text[CGROUP_MAX_SIZE] = "", *rest;
	const char *unit = "";

	text_read_file(path, text, sizeof(text));
	free(path);
	for (char *part = strtok_r(text, "/\n", &rest); part; part = strtok_r(NULL, "/\n", &rest))
		if (!strcmp(strrchr(part, '.') ?: "", ".service"))
			unit = part;
	return json_object_new_string(unit);
}

static bool is_number(const struct json_object *value)
{
	return json_object_is_type(value, json_type_int);
}

/* Prints the words of each process's status as labels, and gathers the keys of its numbers. */
static void print_process_info(struct json_object *processes, struct json_object *keys)
{
	begin_gauge("process_info", "A process that is protected, or was or will be.");
	for (size_t i = 0; i < json_object_array_length(processes); i++) {
		struct json_object *process = json_object_array_get_idx(processes, i);

		json_object_object_add(process, "unit", unit_of(process));
		print_label("popcorn_process_info{", "pid", json_text(process, "pid"));
		json_object_object_foreach(process, key, value) {
			if (!is_number(value))
				print_label(",", key, json_object_get_string(value));
			else if (strcmp(key, "pid") != 0)
				json_object_object_add(keys, key, NULL);
		}
		puts("} 1");
	}
}

static void print_process_numbers(const struct json_object *processes, const char *key)
{
	fputs("# HELP popcorn_process_", stdout);
	print_name(key);
	printf(" \"%s\" in /proc/PID/popcorn/status.\n", key);
	for (size_t i = 0; i < json_object_array_length(processes); i++) {
		const struct json_object *process = json_object_array_get_idx(processes, i);

		if (!is_number(json_object_object_get(process, key)))
			continue;
		fputs("popcorn_process_", stdout);
		print_name(key);
		print_label("{", "pid", json_text(process, "pid"));
		print_label(",", "comm", json_text(process, "comm"));
		print_label(",", "unit", json_text(process, "unit"));
		printf("} %s\n", json_text(process, key));
	}
}

static void print_processes(void)
{
	struct json_object *processes = process_list(), *keys = need(json_object_new_object());

	if (!processes)
		die(EXIT_FAILURE, "cannot list the processes: %m; mount /proc");
	print_process_info(processes, keys);
	json_object_object_foreach(keys, key, unused) {
		(void)unused;
		print_process_numbers(processes, key);
	}
	json_object_put(keys);
	json_object_put(processes);
}

static void print_by_kind(struct json_object *values, const char *name, const char *help)
{
	begin_gauge(name, help);
	json_object_object_foreach(values, kind, value) {
		printf("popcorn_%s", name);
		print_label("{", "kind", kind);
		printf("} %s\n", json_object_get_string(value));
	}
	json_object_put(values);
}

static void print_events(int device)
{
	/* These are there from the start, so that a rule can see their first rise. */
	static const char *const alarms[] = { "divergence", "peer-lost", "start-failed" };
	struct json_object *counts = need(json_object_new_object());
	struct json_object *times = need(json_object_new_object());
	struct event_line line;

	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++)
		json_object_object_add(counts, alarms[i], json_object_new_int(0));
	while (event_read(device, &line)) {
		struct json_object *event = json_tokener_parse(line.text);
		const char *kind = json_text(event, "kind");
		int count = json_object_get_int(json_object_object_get(counts, kind));
		struct tm time = {};

		json_object_object_add(counts, kind, json_object_new_int(count + 1));
		if (strptime(json_text(event, "time"), "%Y-%m-%dT%H:%M:%S", &time))
			json_object_object_add(times, kind, json_object_new_int64(timegm(&time)));
		json_object_put(event);
	}
	print_by_kind(counts, "events", "Events that the module still keeps.");
	print_by_kind(times, "last_event_timestamp_seconds", "When the latest of them happened.");
}

void prometheus_print(void)
{
	struct popcorn_info info;
	struct peers peers;
	struct error error;
	int device = device_open(&info, &error);

	print_gauge("module_up", "Whether the module is loaded.", device >= 0);
	print_gauge("daemon_up", "Whether popcornd is running.",
		    device >= 0 && info.flags & POPCORN_INFO_DAEMON);
	if (device < 0)
		return;
	if (!peers_read(&peers, &error))
		die(EXIT_FAILURE, "%s", error.text);
	print_peers(&peers, "peer_up", "Whether a node is linked with this one.", false);
	print_peers(&peers, "peer_encrypted", "Whether that link is encrypted.", true);
	print_processes();
	print_events(device);
	close(device);
}
