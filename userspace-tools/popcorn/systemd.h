/* SPDX-License-Identifier: GPL-2.0 */
/* Asking systemd about a service, and reading and writing the lines of its files. */
#ifndef POPCORN_SYSTEMD_H
#define POPCORN_SYSTEMD_H

#include <stdio.h>

#include "common/error.h"

#define UNIT_MAX_COMMANDS 64
#define UNIT_MAX_FILE_SIZE (1 << 20)

/**
 * struct unit - a service, as systemd has loaded it
 * @properties: lines of KEY=VALUE, for unit_property().
 * @commands: each value of ExecStart=, with its quotes, specifiers and variables as written.
 * @origin: the last file that sets ExecStart=.
 * @restart: the value of Restart=, or NULL.
 * @has_restart_delay: RestartSec= is set.
 * @allows_devices: DeviceAllow= is.
 *
 * All but @properties come from the files that were read, and so can leave out a drop-in.
 */
struct unit {
	char *properties;
	unsigned int nr_commands;
	char *commands[UNIT_MAX_COMMANDS];
	char *origin;
	char *restart;
	bool has_restart_delay;
	bool allows_devices;
};

bool systemd_is_running(void);
bool systemd_reload(struct error *error);

/* Fills in the properties. @name may be an alias, and may lack ".service". */
bool unit_find(struct unit *unit, const char *name, struct error *error);
void unit_free(struct unit *unit);
/* "" if there is none. The string lasts as long as the unit. */
const char *unit_property(const struct unit *unit, const char *key);
/* Fills in the commands from the unit's files, but for the drop-ins called @skipped. */
bool unit_read_commands(struct unit *unit, const char *skipped, struct error *error);
bool unit_read_file(struct unit *unit, const char *path, struct error *error);

/* Writes a word of a command so that systemd takes it as it is. */
void unit_write_word(FILE *out, const char *word);
/* The same as a string, for the caller to free. */
char *unit_word(const char *word);
/* Writes a value of ExecStart= with @wrapper before each program. */
bool unit_write_wrapped(FILE *out, const char *command, const char *wrapper, struct error *error);
/* The wrapper in such a value, for the caller to free; or NULL if it has none. */
char *unit_wrapper_of(const char *command);
/* Copies a file's @text, with the lines @commands in place of all that set ExecStart=. */
void unit_replace_commands(FILE *out, const char *text, const char *commands);

#endif
