/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of a popcorn-clang binary that have a migration point at their entry. */
#ifndef POPCORN_FUNCTIONS_H
#define POPCORN_FUNCTIONS_H

#include <stdbool.h>

#define FUNCTIONS_NEAR_SIZE 512

/* Their names, each ended by a NUL, and then an empty one. NULL if the file has no such list. */
char *functions_read(const char *path);
bool functions_have(const char *names, const char *name);
/* The few that are most like name, as "a, b or c"; empty if none is close. */
void functions_near(const char *names, const char *name, char near[FUNCTIONS_NEAR_SIZE]);

#endif
