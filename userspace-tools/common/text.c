// SPDX-License-Identifier: GPL-2.0
/* Text that comes from people, programs and files. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"

#define PIECE_SIZE 5

static bool is_printable(unsigned int code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	/* These hide, or break or reorder the line around them. */
	bool layout = (code >= 0x200b && code <= 0x200f) || (code >= 0x2028 && code <= 0x202e) ||
		      (code >= 0x2066 && code <= 0x2069) || code == 0xfeff;

	return !control && !surrogate && !layout && code <= 0x10ffff;
}

/* The length of the first character if it is valid and printable, else 0. */
static size_t printable_length(const unsigned char *bytes)
{
	static const unsigned int lowest[] = { 0, 0x80, 0x800, 0x10000 };
	unsigned int more, code;

	if (bytes[0] < 0x80)
		return is_printable(bytes[0]);
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
	code = bytes[0] & (0x3f >> more);
	for (unsigned int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	return code >= lowest[more] && is_printable(code) ? more + 1 : 0;
}

/* Puts the form of the first character in piece, and returns the rest of the text. */
static const char *escape_next(const char *text, char piece[PIECE_SIZE])
{
	size_t len = printable_length((const unsigned char *)text);

	if (!len) {
		snprintf(piece, PIECE_SIZE, "\\x%02x", (unsigned char)*text);
		return text + 1;
	}
	memcpy(piece, text, len);
	piece[len] = '\0';
	return text + len;
}

void text_escape(char *out, size_t size, const char *text)
{
	char piece[PIECE_SIZE];
	size_t used = 0;

	out[0] = '\0';
	while (*text) {
		text = escape_next(text, piece);
		if (used + strlen(piece) >= size)
			break;
		used = stpcpy(out + used, piece) - out;
	}
}

void text_print(FILE *stream, const char *text)
{
	char piece[PIECE_SIZE];

	while (*text) {
		text = escape_next(text, piece);
		fputs(piece, stream);
	}
}

bool text_to_number(const char *text, unsigned long max, unsigned long *number)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*number = strtoul(text, NULL, 10);
	return !errno && *number <= max;
}

ssize_t text_read(int fd, char *text, size_t size)
{
	size_t len = 0;

	while (len < size - 1) {
		ssize_t got = read(fd, text + len, size - 1 - len);

		if (got < 0)
			return -1;
		if (!got)
			break;
		len += got;
	}
	text[len] = '\0';
	return len;
}

ssize_t text_read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), err;
	ssize_t len;

	if (fd < 0)
		return -1;
	len = text_read(fd, text, size);
	err = errno;
	close(fd);
	errno = err;
	return len;
}
