// SPDX-License-Identifier: GPL-2.0
/* huge_mapper FILE: adds 1 to each byte of FILE, through a mapping that could be one huge page. */

#include <err.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE (2UL << 20)

int main(int argc, char **argv)
{
	char *room = mmap(NULL, 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = argc == 2 ? open(argv[1], O_RDWR) : -1;
	unsigned char *bytes;

	if (room == MAP_FAILED || fd < 0)
		errx(2, "usage: huge_mapper FILE");
	room += -(uintptr_t)room % HUGE_PAGE;
	bytes = mmap(room, HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
	if (bytes == MAP_FAILED || madvise(bytes, HUGE_PAGE, MADV_HUGEPAGE))
		err(1, "%s", argv[1]);
	for (size_t i = 0; i < HUGE_PAGE; i++)
		bytes[i]++;
	return 0;
}
