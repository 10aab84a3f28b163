// SPDX-License-Identifier: GPL-2.0
/* Writing Prometheus's text format. */

#include <ctype.h>
#include <stdarg.h>

#include "common/text.h"
#include "popcorn/metric.h"

static bool has_labels;

static void print_name(const char *before, const char *name)
{
	fputs(before, stdout);
	for (; *name; name++)
		putchar(isalnum((unsigned char)*name) ? *name : '_');
}

void metric_family(const char *name, const char *type, const char *help)
{
	print_name("# HELP popcorn_", name);
	printf(" %s\n", help);
	print_name("# TYPE popcorn_", name);
	printf(" %s\n", type);
}

void metric_begin(const char *name)
{
	print_name("popcorn_", name);
	has_labels = false;
}

void metric_label(const char *name, const char *value)
{
	char escaped[1024];

	text_escape(escaped, sizeof(escaped), value);
	print_name(has_labels ? "," : "{", name);
	fputs("=\"", stdout);
	for (const char *c = escaped; *c; c++)
		printf(*c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
	putchar('"');
	has_labels = true;
}

void metric_end(const char *fmt, ...)
{
	va_list args;

	fputs(has_labels ? "} " : " ", stdout);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
}
