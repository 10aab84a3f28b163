// SPDX-License-Identifier: GPL-2.0
/* Escaping what peers and programs wrote. The result fits, has no control character, and is final. */

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t room = size ? 1 + data[0] : 1;
	char *text = memcpy(calloc(size + 1, 1), data, size);
	char *once = malloc(room), *twice = malloc(room);

	text_escape(once, room, text);
	for (const unsigned char *c = (unsigned char *)once; *c; c++)
		assert(*c >= ' ' && *c != 0x7f && !(c[0] == 0xc2 && c[1] < 0xa0));
	text_escape(twice, room, once);
	assert(!strcmp(once, twice));
	free(twice);
	free(once);
	free(text);
	return 0;
}
