/* SPDX-License-Identifier: MIT */
/* What libnbcompat's own headers would give NetBSD's fts on musl. */

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define HAVE_DIRFD 1
#define _DIAGASSERT(condition) ((void)0)
#define ALIGNBYTES (_Alignof(struct stat) - 1)
#define ALIGN(address) (((address) + ALIGNBYTES) & ~ALIGNBYTES)
