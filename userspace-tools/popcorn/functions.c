// SPDX-License-Identifier: GPL-2.0
/* The functions of a popcorn-clang binary that have a migration point at their entry. */

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <linux/popcorn_switch.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "popcorn/functions.h"

#define MAX_HEADERS 32
#define MAX_NAMES_SIZE (16 << 20)
#define SUGGESTIONS 3

static bool read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	return pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static char *read_names(int fd)
{
	Elf64_Phdr headers[MAX_HEADERS];
	struct popcorn_image image = {};
	uint64_t size;
	Elf64_Ehdr elf;
	char *names;

	if (!read_at(fd, &elf, sizeof(elf), 0) || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 ||
	    elf.e_phnum > MAX_HEADERS ||
	    !read_at(fd, headers, elf.e_phnum * sizeof(*headers), elf.e_phoff))
		return NULL;
	for (int i = 0; i < elf.e_phnum; i++)
		if (headers[i].p_type == POPCORN_PT_IMAGE &&
		    !read_at(fd, &image, sizeof(image), headers[i].p_offset))
			return NULL;
	size = image.names_end - image.names;
	if (image.version != POPCORN_IMAGE_VERSION || size > MAX_NAMES_SIZE)
		return NULL;

	names = calloc(size + 2, 1);
	for (int i = 0; names && i < elf.e_phnum; i++) {
		uint64_t offset = image.names - headers[i].p_vaddr;

		if (headers[i].p_type == PT_LOAD && offset <= headers[i].p_filesz &&
		    read_at(fd, names, size, headers[i].p_offset + offset))
			return names;
	}
	free(names);
	return NULL;
}

char *functions_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char *names = fd < 0 ? NULL : read_names(fd);

	if (fd >= 0)
		close(fd);
	return names;
}

bool functions_have(const char *names, const char *name)
{
	for (; *names; names += strlen(names) + 1)
		if (!strcmp(names, name))
			return true;
	return false;
}

/* The edit distance, ignoring case. A name that contains what was typed is close too. */
static size_t distance(const char *typed, const char *name)
{
	size_t len = strnlen(typed, POPCORN_MAX_NAME), row[POPCORN_MAX_NAME + 1];
	bool contains = len > 2 && strcasestr(name, typed);

	for (size_t i = 0; i <= len; i++)
		row[i] = i;
	for (; *name; name++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= len; i++) {
			size_t changed = diagonal + (tolower(typed[i - 1]) != tolower(*name));

			diagonal = row[i];
			row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return contains ? MIN(row[len], 2) : row[len];
}

static bool is_among(const char *name, const char *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(list[i], name))
			return true;
	return false;
}

void functions_near(const char *names, const char *name, char near[FUNCTIONS_NEAR_SIZE])
{
	const char *best[SUGGESTIONS];
	size_t count, len = 0;

	for (count = 0; count < SUGGESTIONS; count++) {
		size_t least = MAX(strlen(name) / 3, 2) + 1;

		best[count] = NULL;
		for (const char *other = names; *other; other += strlen(other) + 1) {
			size_t far = distance(name, other);

			if (far < least && !is_among(other, best, count)) {
				least = far;
				best[count] = other;
			}
		}
		if (!best[count])
			break;
	}

	near[0] = '\0';
	for (size_t i = 0; i < count; i++)
		len += snprintf(near + len, FUNCTIONS_NEAR_SIZE - len, "%s%.*s",
				!i ? "" : i + 1 < count ? ", " : " or ", POPCORN_MAX_NAME, best[i]);
}
