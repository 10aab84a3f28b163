/* SPDX-License-Identifier: MIT */
/* GNU's error messages: see error(3). */
#ifndef _ERROR_H
#define _ERROR_H

extern void (*error_print_progname)(void);
extern unsigned int error_message_count;
extern int error_one_per_line;

void error(int, int, const char *, ...) __attribute__((__format__(__printf__, 3, 4)));
void error_at_line(int, int, const char *, unsigned int, const char *, ...)
	__attribute__((__format__(__printf__, 5, 6)));

#endif
