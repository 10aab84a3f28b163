// SPDX-License-Identifier: GPL-2.0
/* Listing and comparing the pages that a variant has changed. */

#include <linux/slab.h>

#include "mvx/memory/changes.h"

/* glibc's pthread_mutex_t, in 32-bit words. It is two longer on ARM64. */
#define MUTEX_WORDS	10
#define MUTEX_KIND	4
#define MUTEX_SHARED	0x80
#define MUTEX_OPTIONS	0x73

/* How much of page @index is in a file of @size bytes. */
size_t mvx_bytes_in_page(loff_t size, pgoff_t index)
{
	if (index > size >> PAGE_SHIFT)
		return 0;
	return min_t(loff_t, size - ((loff_t)index << PAGE_SHIFT), PAGE_SIZE);
}

static bool is_free_mutex(const u32 *words)
{
	for (int i = 0; i < MUTEX_WORDS; i++)
		if (i == MUTEX_KIND ? (words[i] & ~MUTEX_OPTIONS) != MUTEX_SHARED : words[i])
			return false;
	return true;
}

static bool has_mutex(const u32 *words, size_t len)
{
	for (size_t i = 0; i + MUTEX_WORDS <= len / sizeof(*words); i += 2)
		if (is_free_mutex(words + i))
			return true;
	return false;
}

/* Fill in the list. If that gets full, it ends earlier. Returns 0 or -ENOMEM. */
int mvx_list_changes(struct mvx_object *object, struct mvx_changes *changes)
{
	void *page __free(kfree) = kmalloc(PAGE_SIZE, GFP_KERNEL);
	unsigned long index;
	size_t len;
	void *twin;

	if (!page)
		return -ENOMEM;

	changes->count = 0;
	xa_for_each_range(&object->twins, index, twin, changes->first, changes->end - 1) {
		cond_resched();
		if (mvx_object_read(object, index, page))
			return -ENOMEM;
		len = mvx_bytes_in_page(changes->size, index);
		if (!memcmp(page, mvx_object_twin(object, index), len))
			continue;
		if (changes->count == MVX_MAX_CHANGES) {
			changes->end = index;
			break;
		}
		changes->has_mutex |= !index && has_mutex(page, len);
		changes->pages[changes->count++] =
			(struct mvx_change){ index, siphash(page, len, changes->key) };
	}
	return 0;
}

/* The first page that is not changed alike, or -1. */
s64 mvx_first_other_change(const struct mvx_changes *ours, const struct mvx_change *theirs,
			   unsigned int count)
{
	const struct mvx_change *own = ours->pages;
	unsigned int i;

	for (i = 0; i < min(ours->count, count); i++)
		if (own[i].index != theirs[i].index || own[i].digest != theirs[i].digest)
			return min(own[i].index, theirs[i].index);
	if (ours->count == count)
		return -1;
	return i < count ? theirs[i].index : own[i].index;
}
