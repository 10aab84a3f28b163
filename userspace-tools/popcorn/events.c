// SPDX-License-Identifier: GPL-2.0
/* popcorn events */

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/device.h"
#include "common/file.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/event_stream.h"
#include "popcorn/journal.h"

#define INDENT 2
#define CURSOR_SIZE 64

enum output { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_JOURNAL };

/* The last event that was shown. Numbers start again with the module, but time goes on. */
struct cursor {
	const char *path;
	char time[CURSOR_SIZE];
	unsigned long long seq;
	bool moved;
};

static bool is_container(const struct json_object *value)
{
	return json_object_is_type(value, json_type_object) ||
	       json_object_is_type(value, json_type_array);
}

static void print_container(struct json_object *value, int indent, bool on_open_line);

static void print_scalar(struct json_object *value)
{
	text_print(stdout, json_object_get_string(value) ?: "null");
	putchar('\n');
}

static void print_field(const char *key, struct json_object *value, int indent)
{
	text_print(stdout, key);
	if (is_container(value)) {
		puts(":");
		print_container(value, indent + INDENT, false);
	} else {
		fputs(": ", stdout);
		print_scalar(value);
	}
}

/* An element of an array begins on the line of its dash. */
static void print_container(struct json_object *value, int indent, bool on_open_line)
{
	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, field) {
			printf("%*s", on_open_line ? 0 : indent, "");
			print_field(key, field, indent);
			on_open_line = false;
		}
	} else {
		for (size_t i = 0; i < json_object_array_length(value); i++) {
			struct json_object *element = json_object_array_get_idx(value, i);

			printf("%*s- ", on_open_line ? 0 : indent, "");
			if (is_container(element))
				print_container(element, indent + INDENT, true);
			else
				print_scalar(element);
			on_open_line = false;
		}
	}
	if (on_open_line)
		putchar('\n');
}

static void print_heading(const struct json_object *event)
{
	text_print(stdout, json_text(event, "time"));
	putchar(' ');
	text_print(stdout, json_text(event, "kind"));
	if (strcmp(json_text(event, "pid"), "0") != 0) {
		putchar(' ');
		text_print(stdout, json_text(event, "comm"));
		printf("[%s]", json_text(event, "pid"));
	}
	fputs(": ", stdout);
	text_print(stdout, json_text(event, "message"));
	putchar('\n');
}

static void print_event(const char *line)
{
	static const char *const shown[] = { "seq", "time", "kind", "pid", "comm", "message" };
	struct json_object *event = json_tokener_parse(line);

	if (json_object_is_type(event, json_type_object)) {
		print_heading(event);
		for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
			json_object_object_del(event, shown[i]);
		print_container(event, 2 * INDENT, false);
	} else {
		text_print(stdout, line);
		putchar('\n');
	}
	json_object_put(event);
}

/* Returns false once nobody reads the output any more. */
static bool wait_for_event(int device)
{
	struct pollfd fds[] = { { .fd = device, .events = POLLIN }, { .fd = fileno(stdout) } };

	return !fflush(stdout) && (poll(fds, ARRAY_SIZE(fds), -1) >= 0 || errno == EINTR) &&
	       !fds[1].revents;
}

static void cursor_load(struct cursor *cursor)
{
	char text[CURSOR_SIZE], *time;

	if (text_read_file(cursor->path, text, sizeof(text)) < 0) {
		if (errno != ENOENT)
			die(EXIT_FAILURE, "cannot read %s: %m; name another file", cursor->path);
		return;
	}
	cursor->seq = strtoull(text, &time, 10);
	if (*text && (*time != ' ' || !strstr(time, "Z\n")))
		die(EXIT_FAILURE, "%s is not a cursor; name another file", cursor->path);
	sscanf(time, "%63s", cursor->time);
}

/* Returns false for an event that was shown before. */
static bool cursor_advance(struct cursor *cursor, const char *line)
{
	struct json_object *event = json_tokener_parse(line);
	unsigned long long seq = json_object_get_uint64(json_object_object_get(event, "seq"));
	bool is_new = seq > cursor->seq || strcmp(json_text(event, "time"), cursor->time) > 0;

	if (is_new) {
		cursor->seq = seq;
		cursor->moved = true;
		snprintf(cursor->time, sizeof(cursor->time), "%s", json_text(event, "time"));
	}
	json_object_put(event);
	return is_new;
}

static void cursor_save(struct cursor *cursor)
{
	struct error error;
	char *text;

	if (!cursor->moved || fflush(stdout))
		return;
	text = format("%llu %s\n", cursor->seq, cursor->time);
	if (!file_replace(cursor->path, text, 0644, &error))
		die(EXIT_FAILURE, "%s", error.text);
	free(text);
	cursor->moved = false;
}

static void show(const char *line, enum output output)
{
	struct error error;

	if (output == OUTPUT_TEXT)
		print_event(line);
	else if (output == OUTPUT_JSON)
		fputs(line, stdout);
	else if (!journal_send(line, &error))
		die(EXIT_FAILURE, "%s", error.text);
}

static int events_main(int argc, char **argv)
{
	enum output output = OUTPUT_TEXT;
	struct cursor cursor = {};
	bool follow = false;
	struct popcorn_info info;
	struct event_line line;
	struct error error;
	int option, device;

	while ((option = command_next_option(&events_command, argc, argv)) != -1) {
		follow |= option == 'f';
		if (option == 'j' || option == 'J')
			output = option == 'j' ? OUTPUT_JSON : OUTPUT_JOURNAL;
		if (option == 'c')
			cursor.path = optarg;
	}
	if (optind < argc)
		command_misused(&events_command, "\"%s\" is not an option", argv[optind]);

	device = device_open(&info, &error);
	if (device < 0)
		die(EXIT_FAILURE, "%s", error.text);
	if (cursor.path)
		cursor_load(&cursor);

	do {
		while (event_read(device, &line))
			if (!cursor.path || cursor_advance(&cursor, line.text))
				show(line.text, output);
		if (errno != EAGAIN)
			die(EXIT_FAILURE, "cannot read events: %m; run this outside protection");
		cursor_save(&cursor);
	} while (follow && wait_for_event(device));
	return EXIT_SUCCESS;
}

const struct command events_command = {
	.name = "events",
	.help = "Usage: popcorn events [--follow] [--json | --journal] [--cursor FILE]\n"
		"\n"
		"Show the events that the module has kept, oldest first. Root sees all of\n"
		"them, and other users those of their own processes.\n"
		"\n"
		"  --follow       go on to show new events as they happen\n"
		"  --json         write one JSON object a line\n"
		"  --journal      send them to systemd's journal instead, with their fields\n"
		"  --cursor FILE  leave out those that an earlier run with FILE has shown\n",
	.options = (const struct option[]){
		{ "follow", no_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "journal", no_argument, NULL, 'J' },
		{ "cursor", required_argument, NULL, 'c' },
		COMMON_OPTIONS
	},
	.usage_status = EXIT_USAGE,
	.main = events_main,
};
