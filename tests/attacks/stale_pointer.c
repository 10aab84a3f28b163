// SPDX-License-Identifier: GPL-2.0
/*
 * A bug to plant in a stock server, with LD_PRELOAD. Reading a file that begins with the mark
 * leaves a code pointer in the buffer, behind the mark. One that begins with "POKE" is a payload
 * for the ISA that it goes on to name, and crashes the other.
 *
 * build-flags: -shared -fPIC -U_FORTIFY_SOURCE
 */

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MARK "PLANTED-"
#ifdef __aarch64__
#define OTHERS_PAYLOAD "POKE x86-64"
#else
#define OTHERS_PAYLOAD "POKE arm64"
#endif

static ssize_t spoil(char *buffer, ssize_t len)
{
	ssize_t (*pointer)(char *buffer, ssize_t len) = spoil;

	if (len >= (ssize_t)(strlen(MARK) + sizeof(pointer)) && !memcmp(buffer, MARK, strlen(MARK)))
		memcpy(buffer + strlen(MARK), &pointer, sizeof(pointer));
	if (len == strlen(OTHERS_PAYLOAD) && !memcmp(buffer, OTHERS_PAYLOAD, len))
		__builtin_trap();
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
