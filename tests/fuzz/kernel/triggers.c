// SPDX-License-Identifier: GPL-2.0
/*
 * What is written to the trigger files in /proc/PID/popcorn. A number that is taken has
 * the value that the host's C library gives it, and a list of points keeps to its limits.
 */

#include <linux/slab.h>

#include "target.h"

#undef kzalloc
#define kzalloc(size, ...) calloc(1, size)

#include "switch/trigger/settings.c"

/* As far as isspace() and isgraph() can tell. */
const unsigned char _ctype[256] = {
	['\t' ... '\r'] = _S, [' '] = _S, ['!' ... '~'] = _P, [0xa0] = _S, [0xa1 ... 0xff] = _P,
};

void kfree(const void *block)
{
	free(block);
}

char *skip_spaces(const char *text)
{
	while (isspace(*text))
		text++;
	return (char *)text;
}

char *strim(char *text)
{
	for (char *end = text + strlen(text); end > text && isspace(end[-1]);)
		*--end = '\0';
	return skip_spaces(text);
}

ssize_t sized_strscpy(char *to, const char *from, size_t size)
{
	size_t len = strlen(from);

	REQUIRE(len < size);
	memcpy(to, from, len + 1);
	return len;
}

static void check_number(const char *text, u32 scale, u32 max)
{
	u32 value;
	char *end;

	if (sw_parse_decimal(text, scale, max, &value))
		return;
	REQUIRE(value <= max && strtod(text, &end) == (double)value / scale && !*end);
}

static void check_points_list(char *text)
{
	struct sw_points *points = sw_parse_points(text);

	if (IS_ERR_OR_NULL(points))
		return;
	REQUIRE(points->count && points->count <= POPCORN_MAX_POINTS);
	for (unsigned int i = 0; i < points->count; i++) {
		const char *name = points->list[i].name;
		u32 chance = points->list[i].chance;

		REQUIRE(chance <= SW_CERTAIN || chance == SW_POINT_HOME);
		REQUIRE(*name && !strpbrk(name, " \t\r\n\033"));
		for (unsigned int earlier = 0; earlier < i; earlier++)
			REQUIRE(strcmp(name, points->list[earlier].name));
	}
	free(points);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = calloc(1, size + 1);

	memcpy(text, data, size);
	check_number(text, SW_PER_HERTZ, POPCORN_MAX_RATE * SW_PER_HERTZ);
	check_number(text, SW_PER_PERCENT, SW_CERTAIN);
	check_points_list(text);
	free(text);
	return 0;
}
