/* SPDX-License-Identifier: GPL-2.0 */
/* Running another program, without a shell. */
#ifndef COMMON_SUBPROCESS_H
#define COMMON_SUBPROCESS_H

#include <stdbool.h>

#define SPAWN_MAX_OUTPUT (1 << 20)

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Returns the exit status, or -1 if the program did not start or was killed. */
int spawn(const char *const argv[]);

/*
 * The same, and sets *output to a string for the caller to free, with at most
 * SPAWN_MAX_OUTPUT bytes of standard output and error.
 */
int spawn_for_output(const char *const argv[], char **output);

#endif
