// SPDX-License-Identifier: GPL-2.0
/* The file that holds the nodes' shared secret. */

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/key.h"
#include "common/text.h"

#define HOW_TO_MAKE "copy it from another node, or make one with \"popcorn pair\""

static bool cannot_read(const char *path, struct error *error)
{
	if (errno == ENOENT)
		return fail(error, "there is no key in %s; " HOW_TO_MAKE, path);
	return fail(error, "cannot read the key in %s: %m; run this as root", path);
}

static bool check_size(const char *path, size_t size, struct error *error)
{
	if (size < KEY_MIN_SIZE)
		return fail(error, "the key in %s is too short (%zu bytes, and %d are needed); " HOW_TO_MAKE,
			    path, size, KEY_MIN_SIZE);
	if (size > KEY_MAX_SIZE)
		return fail(error, "the key in %s is longer than %d bytes; " HOW_TO_MAKE, path,
			    KEY_MAX_SIZE);
	return true;
}

static bool check_status(const char *path, const struct stat *status, struct error *error)
{
	if (!S_ISREG(status->st_mode))
		return fail(error, "%s is not a regular file; put the key in one", path);
	if (status->st_uid)
		return fail(error, "the key in %s belongs to user %u; run \"chown root %s\"", path,
			    status->st_uid, path);
	if (status->st_mode & (S_IRWXG | S_IRWXO))
		return fail(error, "the key in %s is open to other users (mode %04o); run \"chmod 600 %s\"",
			    path, status->st_mode & 07777, path);
	return check_size(path, status->st_size, error);
}

/* Editors and terminals change the edges of a text. A binary key is taken as it is. */
static void trim_if_text(struct key *key)
{
	const unsigned char *start = (unsigned char *)key->bytes, *end = start + key->size;

	if (!strncmp(key->bytes, UTF8_BOM, strlen(UTF8_BOM)))
		start += strlen(UTF8_BOM);
	for (const unsigned char *c = start; c < end; c++)
		if (!isprint(*c) && !isspace(*c))
			return;

	while (start < end && isspace(*start))
		start++;
	while (start < end && isspace(end[-1]))
		end--;
	key->size = end - start;
	memmove(key->bytes, start, key->size);
}

static bool read_key(int fd, const char *path, struct key *key, struct error *error)
{
	struct stat status;
	ssize_t size;

	if (fstat(fd, &status))
		return cannot_read(path, error);
	if (!check_status(path, &status, error))
		return false;
	size = text_read(fd, key->bytes, sizeof(key->bytes));
	if (size < 0)
		return cannot_read(path, error);
	key->size = size;
	trim_if_text(key);
	return check_size(path, key->size, error);
}

bool key_load(const char *path, struct key *key, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	bool ok;

	if (fd < 0)
		return cannot_read(path, error);
	ok = read_key(fd, path, key, error);
	close(fd);
	return ok;
}

bool key_check(const char *path, struct error *error)
{
	struct stat status;
	struct key key;
	bool ok;

	if (!geteuid()) {
		ok = key_load(path, &key, error);
		explicit_bzero(&key, sizeof(key));
		return ok;
	}
	if (stat(path, &status))
		return cannot_read(path, error);
	return check_status(path, &status, error);
}
