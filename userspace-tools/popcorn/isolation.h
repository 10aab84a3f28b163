/* SPDX-License-Identifier: GPL-2.0 */
/* popcorn check --isolation */
#ifndef POPCORN_ISOLATION_H
#define POPCORN_ISOLATION_H

/* Prints the audit of a process, and returns the exit status. */
int isolation_check(const char *pid_text);

#endif
