// SPDX-License-Identifier: GPL-2.0
/*
 * mapper read|write FILE PAGES: maps all of FILE privately and touches its first PAGES pages.
 * Then it says "touched", and ends with its input.
 */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

int main(int argc, char **argv)
{
	volatile char *view;
	int fd, writing;
	long pages;

	if (argc != 4)
		errx(2, "usage: mapper read|write FILE PAGES");
	writing = !strcmp(argv[1], "write");
	pages = strtol(argv[3], NULL, 10);
	fd = open(argv[2], O_RDONLY);
	if (fd < 0)
		err(1, "%s", argv[2]);
	view = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | (writing ? PROT_WRITE : 0),
		    MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (view == MAP_FAILED)
		err(1, "mmap");
	for (long page = 0; page < pages; page++) {
		char byte = view[page * PAGE];

		if (writing)
			view[page * PAGE] = byte + 1;
	}
	puts("touched");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}
