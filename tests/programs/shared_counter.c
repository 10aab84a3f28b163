// SPDX-License-Identifier: GPL-2.0
/*
 * shared_counter FILE: for each line of input, a new child and then its parent count up the
 * digit in a shared mapping of FILE. The parent prints it.
 */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDWR) : -1;
	char *digit = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	char line[16];

	if (digit == MAP_FAILED)
		err(1, "cannot map the file");
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");

	while (fgets(line, sizeof(line), stdin)) {
		pid_t child = fork();

		if (!child) {
			++*digit;
			_exit(0);
		}
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			err(1, "cannot run a child");
		printf("%c\n", ++*digit);
	}
	return 0;
}
