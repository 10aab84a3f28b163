// SPDX-License-Identifier: GPL-2.0
/*
 * A bug to plant in a stock server, with LD_PRELOAD. Reading a file that begins with the mark
 * leaves a code pointer in the buffer, behind the mark.
 *
 * build-flags: -shared -fPIC -U_FORTIFY_SOURCE
 */

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MARK "PLANTED-"

static ssize_t spoil(char *buffer, ssize_t len)
{
	ssize_t (*pointer)(char *buffer, ssize_t len) = spoil;

	if (len >= (ssize_t)(strlen(MARK) + sizeof(pointer)) && !memcmp(buffer, MARK, strlen(MARK)))
		memcpy(buffer + strlen(MARK), &pointer, sizeof(pointer));
	return len;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	return spoil(buf, syscall(SYS_read, fd, buf, nbytes));
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
	return spoil(buf, syscall(SYS_pread64, fd, buf, nbytes, offset));
}
