// SPDX-License-Identifier: GPL-2.0
/*
 * A struct that has a mutex is 8 bytes longer on ARM64, and so is the segment that a program
 * makes for it. All that it can map is whole pages, so only those are compared.
 */

#include <linux/mm.h>

#include "mvx/tolerate/size.h"

/* The size is a call's last field. Returns whether @theirs has been made equal to it. */
bool mvx_adopt_size(const struct mvx_point *ours, struct sc_field *theirs, unsigned int count)
{
	u64 size;

	if (!count || count != ours->nr_fields)
		return false;

	size = ours->fields[count - 1].value;
	theirs += count - 1;
	if (size == theirs->value || (s64)(size | theirs->value) < 0 ||
	    PAGE_ALIGN(size) != PAGE_ALIGN(theirs->value))
		return false;
	theirs->value = size;
	return true;
}
