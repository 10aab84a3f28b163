// SPDX-License-Identifier: GPL-2.0
/* popcornd's messages go to standard error, or to syslog once it is a daemon. */

#include <stdarg.h>
#include <stdio.h>

#include "popcornd/log.h"

static bool use_syslog;

void log_to_syslog(void)
{
	use_syslog = true;
}

void log_line(int priority, const char *fmt, ...)
{
	char line[2 * sizeof(struct error)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);

	if (!use_syslog) {
		fprintf(stderr, "popcornd: %s\n", line);
		return;
	}
	/* No descriptor stays open, since children close those that they do not know. */
	openlog("popcornd", LOG_CONS, LOG_DAEMON);
	syslog(priority, "%s", line);
	closelog();
}
