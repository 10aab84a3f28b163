/* SPDX-License-Identifier: GPL-2.0 */
/* Asking systemd about a service, and reading and writing the lines of its files. */
#ifndef POPCORN_SYSTEMD_H
#define POPCORN_SYSTEMD_H

#include <stdio.h>

#include "common/error.h"

#define UNIT_MAX_COMMANDS 64

/**
 * struct unit - a service, as systemd has loaded it
 * @properties: lines of KEY=VALUE, for unit_property().
 * @commands: each value of ExecStart=, with its quotes, specifiers and variables as written.
 * @origin: the last file that sets ExecStart=.
 */
struct unit {
	char *properties;
	unsigned int nr_commands;
	char *commands[UNIT_MAX_COMMANDS];
	char *origin;
};

bool systemd_is_running(void);

/* Fills in the properties. @name may be an alias, and may lack ".service". */
bool unit_find(struct unit *unit, const char *name, struct error *error);
/* "" if there is none. The string lasts as long as the process. */
const char *unit_property(const struct unit *unit, const char *key);
/* Fills in the commands from the unit's files, but for the drop-ins called @skipped. */
bool unit_read_commands(struct unit *unit, const char *skipped, struct error *error);

/* Writes a word of a command so that systemd takes it as it is. */
void unit_write_word(FILE *out, const char *word);
/* Writes a value of ExecStart= with @wrapper before each program. */
bool unit_write_wrapped(FILE *out, const char *command, const char *wrapper, struct error *error);

#endif
