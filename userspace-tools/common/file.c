// SPDX-License-Identifier: GPL-2.0
/* Writing files that others may be reading. */

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"

static int create_beside(const char *path, char temporary[PATH_MAX])
{
	const char *directory;

	if (snprintf(temporary, PATH_MAX, "%s.XXXXXX", path) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	/* The mode must not depend on the umask of whoever types the command. */
	directory = dirname(temporary);
	if (!mkdir(directory, 0755))
		chmod(directory, 0755);
	snprintf(temporary, PATH_MAX, "%s.XXXXXX", path);
	return mkostemp(temporary, O_CLOEXEC);
}

bool file_replace(const char *path, const char *text, mode_t mode, struct error *error)
{
	char temporary[PATH_MAX];
	int fd = create_beside(path, temporary);
	bool ok = fd >= 0 && dprintf(fd, "%s", text) >= 0 && !fchmod(fd, mode) && !fsync(fd) &&
		  !rename(temporary, path);

	if (!ok)
		error_set(error, "cannot write %s: %m; %s", path,
			  errno == EACCES ? "run this as root" : "check its directory");
	if (fd < 0)
		return false;
	if (!ok)
		unlink(temporary);
	close(fd);
	return ok;
}
