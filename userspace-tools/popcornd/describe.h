/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saying which version of a program and of its libraries a node has, in terms
 * that do not depend on its ISA. Each file gets a line of fields between tabs,
 * the program first:
 *
 *	NAME  FILE  PACKAGE  VERSION  MARKS
 *
 * NAME is what a library is asked for by, and FILE the name that links lead to,
 * which is empty if it is missing. PACKAGE and VERSION are those of Debian's
 * source package, or empty. For MARKS, see "marks.h".
 */
#ifndef POPCORND_DESCRIBE_H
#define POPCORND_DESCRIBE_H

#include "common/error.h"

#define DESCRIBE_MAX_FILES 512

/* Writes to standard output. Does not run the program. */
bool describe_program(const char *path, struct error *error);

#endif
