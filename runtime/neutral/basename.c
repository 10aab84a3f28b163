// SPDX-License-Identifier: MIT
/* The basename() of GNU's <string.h>, which leaves its argument alone. <libgen.h> has POSIX's. */

#include <string.h>

char *__gnu_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return (char *)(slash ? slash + 1 : path);
}
