// SPDX-License-Identifier: GPL-2.0
/* Making and applying the diff of a page against its twin. */

#include "switch/pages/diff.h"

#define PART_SIZE	(PAGE_SIZE / 64)
#define PART_WORDS	(PART_SIZE / sizeof(u64))

static bool parts_differ(const u64 *a, const u64 *b)
{
	return (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]) |
	       (a[4] ^ b[4]) | (a[5] ^ b[5]) | (a[6] ^ b[6]) | (a[7] ^ b[7]);
}

/* Brings @twin up to date too. Returns the length of @diff. */
size_t sw_diff_make(void *diff, void *twin, const void *data)
{
	size_t len = sizeof(u64);
	u64 changed = 0;

	BUILD_BUG_ON(PART_WORDS != 8);
	for (int i = 0; i < 64; i++, twin += PART_SIZE, data += PART_SIZE) {
		if (!parts_differ(twin, data))
			continue;
		changed |= BIT_ULL(i);
		memcpy(twin, data, PART_SIZE);
		memcpy(diff + len, twin, PART_SIZE);
		len += PART_SIZE;
	}
	*(u64 *)diff = changed;
	return changed ? len : 0;
}

int sw_diff_apply(void *twin, const void *diff, size_t len)
{
	u64 changed;

	if (!len)
		return 0;
	changed = *(const u64 *)diff;
	if (len != sizeof(changed) + hweight64(changed) * PART_SIZE)
		return -EPROTO;
	for (diff += sizeof(changed); changed; changed &= changed - 1, diff += PART_SIZE)
		memcpy(twin + __ffs64(changed) * PART_SIZE, diff, PART_SIZE);
	return 0;
}
