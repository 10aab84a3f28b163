/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the file that a command name stands for on this node. */
#ifndef POPCORN_PROGRAM_H
#define POPCORN_PROGRAM_H

#include <limits.h>

#include "common/error.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127

enum program_kind {
	PROGRAM_NATIVE,
	PROGRAM_FOREIGN,	/* ELF, but 32-bit or of another ISA */
	PROGRAM_SCRIPT,		/* with a #! line */
	PROGRAM_TEXT,		/* without one; shells run it with sh */
	PROGRAM_DATA,
	PROGRAM_UNREADABLE,
};

/* Searches as the shell does, but prefers NAME_ISA. Returns 0, or the shell's exit status. */
int program_find(const char *name, char path[PATH_MAX], struct error *error);
enum program_kind program_kind(const char *path);
/* Replaces the path of a script with that of its interpreter. */
void program_interpreter(char path[PATH_MAX]);

#endif
