// SPDX-License-Identifier: GPL-2.0
/*
 * Writes each text on standard input, which follows its 16-bit length, to each file of
 * /proc/self/popcorn. Fails if a write is cut short, or is refused and yet changes
 * a setting. Prints each file's name, and how many texts it took and refused.
 */

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MOST_FILES 32
#define SETTINGS_SIZE 65536

static struct {
	const char *name;
	int fd, taken, refused;
} files[MOST_FILES];
static size_t count;

static void read_settings(char *text)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++) {
		ssize_t got = pread(files[i].fd, text + len, SETTINGS_SIZE - 1 - len, 0);

		if (got < 0)
			err(1, "%s", files[i].name);
		len += got;
	}
	text[len] = '\0';
}

static void write_to_each(const char *text, size_t len)
{
	static char before[SETTINGS_SIZE], after[SETTINGS_SIZE];

	read_settings(before);
	for (size_t i = 0; i < count; i++) {
		ssize_t done = write(files[i].fd, text, len);

		read_settings(after);
		if (done < 0 ? strcmp(before, after) != 0 : (size_t)done != len)
			errx(1, "%s: '%.*s' gave %zd and\n%s", files[i].name, (int)len, text, done, after);
		files[i].taken += done >= 0;
		files[i].refused += done < 0;
		memcpy(before, after, strlen(after) + 1);
	}
}

int main(void)
{
	static char text[UINT16_MAX];
	glob_t found;
	uint16_t len;

	if (chdir("/proc/self/popcorn") || glob("*", 0, NULL, &found) || found.gl_pathc > MOST_FILES)
		errx(1, "cannot list the files");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		/* No setting: it changes with the memory around this process. */
		if (!strcmp(found.gl_pathv[i], "audit"))
			continue;
		files[count].name = found.gl_pathv[i];
		files[count].fd = open(files[count].name, O_RDWR);
		count++;
	}
	while (fread(&len, sizeof(len), 1, stdin) == 1 && fread(text, 1, len, stdin) == len)
		write_to_each(text, len);
	for (size_t i = 0; i < count; i++)
		printf("%s %d %d\n", files[i].name, files[i].taken, files[i].refused);
	return 0;
}
