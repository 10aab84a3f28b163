// SPDX-License-Identifier: GPL-2.0
/* Errors as sentences, for the caller to print, log or record. */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/text.h"

/* Errors quote files and arguments, so they are made safe for a terminal here. */
void error_set(struct error *error, const char *fmt, ...)
{
	char raw[sizeof(error->text)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(raw, sizeof(raw), fmt, args);
	va_end(args);
	text_escape(error->text, sizeof(error->text), raw);
}

void *need(void *allocated)
{
	if (allocated)
		return allocated;
	fprintf(stderr, "%s: out of memory; free some and try again\n",
		program_invocation_short_name);
	exit(EXIT_FAILURE);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return need(text);
}
