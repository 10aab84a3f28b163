// SPDX-License-Identifier: GPL-2.0
/*
 * The journal's native protocol: a datagram of KEY=VALUE lines. libsystemd
 * would do the same, but every "popcorn run" would have to load it.
 */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "common/text.h"
#include "popcorn/event_stream.h"
#include "popcorn/journal.h"

#define JOURNAL_PATH "/run/systemd/journal/socket"
/* The journal drops a field with a longer name. */
#define MAX_NAME 64

/* Escaped, a value has no line end, so it cannot pass for another field. */
static void add_field(FILE *out, const char *name, const char *value)
{
	fprintf(out, "%s=", name);
	text_print(out, value);
	fputc('\n', out);
}

static void add_value(FILE *out, const char *name, struct json_object *value);

static void add_member(FILE *out, const char *parent, const char *key, struct json_object *value)
{
	char name[MAX_NAME + 1];

	snprintf(name, sizeof(name), "%s_%s", parent, key);
	for (char *c = name; *c; c++)
		*c = isalnum((unsigned char)*c) ? toupper((unsigned char)*c) : '_';
	add_value(out, name, value);
}

static void add_value(FILE *out, const char *name, struct json_object *value)
{
	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, member)
			add_member(out, name, key, member);
	} else if (json_object_is_type(value, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(value); i++) {
			char index[sizeof("18446744073709551615")];

			snprintf(index, sizeof(index), "%zu", i);
			add_member(out, name, index, json_object_array_get_idx(value, i));
		}
	} else {
		add_field(out, name, json_object_get_string(value) ?: "");
	}
}

static int priority_of(const char *kind)
{
	if (!strcmp(kind, "divergence"))
		return LOG_CRIT;
	if (!strcmp(kind, "peer-lost") || !strcmp(kind, "start-failed"))
		return LOG_ERR;
	return strcmp(kind, "link-up") ? LOG_WARNING : LOG_INFO;
}

static void write_entry(FILE *out, const char *line)
{
	struct json_object *event = json_tokener_parse(line);
	const char *kind = json_text(event, "kind"), *pid = json_text(event, "pid");

	fputs("MESSAGE=", out);
	text_print(out, kind);
	if (strcmp(pid, "0") != 0) {
		fputs(": ", out);
		text_print(out, json_text(event, "comm"));
		fprintf(out, "[%s]", pid);
	}
	fputs(": ", out);
	text_print(out, json_text(event, "message"));
	fprintf(out, "\nPRIORITY=%d\nSYSLOG_IDENTIFIER=popcorn\n", priority_of(kind));
	fprintf(out, "POPCORN_JSON=%.*s\n", (int)strcspn(line, "\n"), line);
	add_value(out, "POPCORN", event);
	json_object_put(event);
}

bool journal_send(const char *line, struct error *error)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = JOURNAL_PATH };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	char *entry;
	size_t size;
	FILE *out = need(open_memstream(&entry, &size));
	bool ok;

	write_entry(out, line);
	need(fclose(out) ? NULL : entry);
	ok = fd >= 0 &&
	     sendto(fd, entry, size, 0, (const struct sockaddr *)&address, sizeof(address)) >= 0;
	if (!ok)
		error_set(error, "cannot write to the journal: %m; start systemd-journald");
	if (fd >= 0)
		close(fd);
	free(entry);
	return ok;
}
