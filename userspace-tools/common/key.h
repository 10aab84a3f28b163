/* SPDX-License-Identifier: GPL-2.0 */
/* The file that holds the nodes' shared secret. */
#ifndef COMMON_KEY_H
#define COMMON_KEY_H

#include <stddef.h>

#include "common/error.h"

#define KEY_PATH "/etc/popcorn/key"
#define KEY_MIN_SIZE 32
#define KEY_MAX_SIZE 4096

struct key {
	size_t size;
	char bytes[KEY_MAX_SIZE + 2];
};

bool key_load(const char *path, struct key *key, struct error *error);
/* As much of key_load() as a user who may not read the file can do. */
bool key_check(const char *path, struct error *error);

#endif
