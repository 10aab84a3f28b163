// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the calls on its standard input, one a line:
 *
 *	ARM64-NUMBER X86-64-NUMBER ERRNO ARG0 ARG1 ARG2
 *
 * and prints the lines whose call did not fail with ERRNO. The number is -1 on
 * an ISA that lacks the call. The other arguments are -1, which nothing accepts.
 */
#include "check.h"

#ifdef __aarch64__
#define THIS_ISA 0
#else
#define THIS_ISA 1
#endif

int main(void)
{
	char line[256], *next;
	long words[6];

	while (fgets(line, sizeof(line), stdin)) {
		next = line;
		for (size_t i = 0; i < COUNT(words); i++)
			words[i] = strtol(next, &next, 0);
		if (words[THIS_ISA] < 0)
			continue;
		if (syscall(words[THIS_ISA], words[3], words[4], words[5], -1L, -1L, -1L) != -1 ||
		    errno != words[2])
			fputs(line, stdout);
	}
	return 0;
}
