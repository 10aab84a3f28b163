/* SPDX-License-Identifier: GPL-2.0 */
/* Writing files that others may be reading. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include <sys/types.h>

#include "common/error.h"

/* Replaces the file in one step. Its directory is made if that alone is missing. */
bool file_replace(const char *path, const char *text, mode_t mode, struct error *error);

#endif
