// SPDX-License-Identifier: MIT
/* <error.h>. All is weak, as many programs have something of their own called "error". */

#define _GNU_SOURCE
#include <errno.h>
#include <error.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

weak void (*error_print_progname)(void);
weak unsigned int error_message_count;
weak int error_one_per_line;

struct place {
	const char *file;
	unsigned int line;
};

static bool is_repeat(const struct place *place)
{
	static struct place last;
	bool same_file = last.file == place->file ||
			 (last.file && place->file && !strcmp(last.file, place->file));
	bool repeat = same_file && last.line == place->line;

	last = *place;
	return repeat;
}

static void print(const struct place *place, int number, const char *format, va_list arguments)
{
	if (error_print_progname)
		error_print_progname();
	else
		fprintf(stderr, place ? "%s:" : "%s: ", program_invocation_name);
	if (place && place->file)
		fprintf(stderr, "%s:%u: ", place->file, place->line);
	else if (place)
		fputc(' ', stderr);
	vfprintf(stderr, format, arguments);
	if (number)
		fprintf(stderr, ": %s", strerror(number));
	fputc('\n', stderr);
	fflush(stderr);
	error_message_count++;
}

static void report(const struct place *place, int number, const char *format, va_list arguments)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	fflush(stdout);
	flockfile(stderr);
	if (!place || !error_one_per_line || !is_repeat(place))
		print(place, number, format, arguments);
	funlockfile(stderr);
	pthread_setcancelstate(state, NULL);
}

weak void error(int status, int number, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(NULL, number, format, arguments);
	va_end(arguments);
	if (status)
		exit(status);
}

weak void error_at_line(int status, int number, const char *file, unsigned int line,
			const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(&(struct place){ file, line }, number, format, arguments);
	va_end(arguments);
	if (status)
		exit(status);
}
