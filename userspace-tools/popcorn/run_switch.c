// SPDX-License-Identifier: GPL-2.0
/* The triggers of popcorn run --switch. */

#include <linux/popcorn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "popcorn/command.h"
#include "popcorn/functions.h"
#include "popcorn/run_switch.h"

#define DIGITS "0123456789"
#define RATE_DECIMALS 3
#define PERCENT_DECIMALS 4
#define LONGEST_NUMBER 16

static bool is_decimal(const char *text, size_t decimals, double max)
{
	size_t whole = strspn(text, DIGITS);
	size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;

	return whole && fraction <= decimals && !text[whole + (fraction ? fraction + 1 : 0)] &&
	       strlen(text) <= LONGEST_NUMBER && strtod(text, NULL) <= max;
}

const char *triggers_parse_rate(const char *value)
{
	if (!is_decimal(value, RATE_DECIMALS, POPCORN_MAX_RATE))
		command_misused(&run_command,
				"--rate takes switches a second from 0 to %d, with at most %d decimals, not \"%s\"",
				POPCORN_MAX_RATE, RATE_DECIMALS, value);
	return value;
}

const char *triggers_parse_percent(const char *option, const char *value)
{
	if (!is_decimal(value, PERCENT_DECIMALS, 100))
		command_misused(&run_command,
				"%s takes a percentage from 0 to 100, with at most %d decimals, not \"%s\"",
				option, PERCENT_DECIMALS, value);
	return value;
}

static void add_point(struct triggers *triggers, const char *option, const char *function,
		      size_t len, const char *percent)
{
	struct point *point = &triggers->points[triggers->nr_points];

	if (!len || len > POPCORN_MAX_NAME)
		command_misused(&run_command, "%s takes a function's name, of 1 to %d bytes", option,
				POPCORN_MAX_NAME);
	if (triggers->nr_points == POPCORN_MAX_POINTS)
		command_misused(&run_command, "at most %d functions can be named", POPCORN_MAX_POINTS);
	snprintf(point->function, sizeof(point->function), "%.*s", (int)len, function);
	point->percent = percent;
	for (size_t i = 0; i < triggers->nr_points; i++)
		if (!strcmp(triggers->points[i].function, point->function))
			command_misused(&run_command, "\"%s\" is named twice; keep one", point->function);
	triggers->nr_points++;
}

void triggers_add_at(struct triggers *triggers, const char *value)
{
	size_t len = strcspn(value, ":");

	add_point(triggers, "--at", value, len,
		  value[len] ? triggers_parse_percent("--at FUNCTION:PERCENT", value + len + 1) : "100");
}

void triggers_add_home_at(struct triggers *triggers, const char *function)
{
	add_point(triggers, "--home-at", function, strlen(function), "home");
}

/* A file that cannot be read here is left to the module, which says what is wrong with it. */
void triggers_check_functions(const struct triggers *triggers, const char *path)
{
	char *names = triggers->nr_points ? functions_read(path) : NULL;
	char near[FUNCTIONS_NEAR_SIZE];

	for (size_t i = 0; names && i < triggers->nr_points; i++) {
		const char *function = triggers->points[i].function;

		if (functions_have(names, function))
			continue;
		functions_near(names, function, near);
		die(POPCORN_EXIT_NO_START,
		    "%s has no migration point in a function \"%s\"; %s%s%sif it was inlined, mark it __attribute__((noinline))",
		    path, function, *near ? "did you mean " : "", near, *near ? "? Or " : "");
	}
	free(names);
}

const char *triggers_points_text(const struct triggers *triggers)
{
	static char text[POPCORN_MAX_POINTS * (POPCORN_MAX_NAME + LONGEST_NUMBER + 2) + 2];
	size_t len = 0;

	for (size_t i = 0; i < triggers->nr_points; i++)
		len += snprintf(text + len, sizeof(text) - len, "%s %s\n",
				triggers->points[i].function, triggers->points[i].percent);
	return text;
}
