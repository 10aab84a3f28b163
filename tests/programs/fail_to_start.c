// SPDX-License-Identifier: GPL-2.0
/*
 * fail_to_start NAME COUNT: on a node without peers, cause COUNT events under that name.
 *
 * build-flags: -static
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int mode = open("/proc/self/popcorn/mode", O_WRONLY);

	if (argc != 3)
		errx(2, "usage: fail_to_start NAME COUNT");
	if (mode < 0 || write(mode, "mvx", 3) != 3 || prctl(PR_SET_NAME, argv[1]))
		err(1, "asking for protection");

	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		execve("/proc/self/exe", (char *[]){ argv[0], NULL }, (char *[]){ NULL });
		if (errno != ENOLINK)
			err(1, "execve");
	}
	return 0;
}
