/* SPDX-License-Identifier: GPL-2.0 */
/* The pages of an object that a variant has changed, in a form that can be compared. */
#ifndef _POPCORN_MVX_MEMORY_CHANGES_H
#define _POPCORN_MVX_MEMORY_CHANGES_H

#include "mvx/memory/object.h"

/**
 * struct mvx_changes - a list of changed pages
 * @first: the first page that it covers.
 * @end: the first that it does not.
 * @size: of the file. What is stored past that is no change.
 * @key: of the digests.
 * @has_mutex: one of the pages has had a process-shared mutex set up in it.
 * @count: how many @pages.
 * @pages: in order, with room for MVX_MAX_CHANGES.
 */
struct mvx_changes {
	pgoff_t first;
	pgoff_t end;
	loff_t size;
	const siphash_key_t *key;
	bool has_mutex;
	unsigned int count;
	struct mvx_change *pages;
};

size_t mvx_bytes_in_page(loff_t size, pgoff_t index);
int mvx_list_changes(struct mvx_object *object, struct mvx_changes *changes);
s64 mvx_first_other_change(const struct mvx_changes *ours, const struct mvx_change *theirs,
			   unsigned int count);

#endif /* _POPCORN_MVX_MEMORY_CHANGES_H */
