// SPDX-License-Identifier: GPL-2.0
/* Reaching the module. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/device.h"

static void explain_missing_device(struct error *error)
{
	if (!access("/proc/popcorn_peers", F_OK))
		error_set(error, "the module is loaded, but %s is missing; make it visible here",
			  DEVICE_PATH);
	else if (access("/proc/self/popcorn", F_OK) && !access("/proc/self", F_OK))
		error_set(error, "this kernel lacks Popcorn Shield's hooks; boot one that has them");
	else
		error_set(error, "the popcorn module is not loaded; run \"modprobe popcorn\"");
}

int device_open(struct popcorn_info *info, struct error *error)
{
	int fd = open(DEVICE_PATH, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0) {
		if (errno == ENOENT || errno == ENODEV)
			explain_missing_device(error);
		else
			error_set(error, "cannot open %s: %m; it should have mode 0666", DEVICE_PATH);
		return -1;
	}
	if (ioctl(fd, POPCORN_IOC_INFO, info)) {
		error_set(error, "%s does not answer: %m; run this from a process that is not protected", DEVICE_PATH);
		close(fd);
		return -1;
	}
	return fd;
}

void print_version(const char *program)
{
	printf("%s (Popcorn Shield) %s, protocol %d\n", program, POPCORN_VERSION,
	       POPCORN_PROTOCOL_VERSION);
}
