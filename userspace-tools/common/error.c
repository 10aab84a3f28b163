// SPDX-License-Identifier: GPL-2.0
/* Errors as sentences, for the caller to print, log or record. */

#include <stdarg.h>
#include <stdio.h>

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
