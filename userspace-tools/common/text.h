/* SPDX-License-Identifier: GPL-2.0 */
/* Text that comes from people, programs and files. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#define UTF8_BOM "\xef\xbb\xbf"

/*
 * Copy text, with \xNN for each byte of a control character or of invalid
 * UTF-8. What does not fit is cut.
 */
void text_escape(char *out, size_t size, const char *text);
void text_print(FILE *stream, const char *text);

/* Decimal digits alone, up to max. */
bool text_to_number(const char *text, unsigned long max, unsigned long *number);

/* Read to the end, or size - 1 bytes, and add a NUL. Returns the length, or -1. */
ssize_t text_read(int fd, char *text, size_t size);
ssize_t text_read_file(const char *path, char *text, size_t size);

#endif
