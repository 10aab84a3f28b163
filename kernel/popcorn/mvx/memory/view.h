/* SPDX-License-Identifier: GPL-2.0 */
/* What an address space knows of the files that it maps. */
#ifndef _POPCORN_MVX_MEMORY_VIEW_H
#define _POPCORN_MVX_MEMORY_VIEW_H

#include <linux/mm_types.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/xarray.h>

#include "mvx/memory/shared.h"
#include "mvx/wire.h"

struct mvx_mapped;

/* In place of a page that is past the end of its file. */
#define MVX_NO_PAGE	xa_mk_value(0)

/**
 * struct mvx_view - one mapped file, as one address space sees it
 * @node: in that one's list.
 * @id: chosen by the leader; a child's view has its parent's.
 * @file: on a leader, what it shows.
 * @segment: if it shows one.
 * @pages: by index. Those that are marked are current, and the rest are in doubt.
 * @nr_pages: how many.
 * @end: on a leader, the first page past the file, when that was last looked at.
 * @cuts: on a leader, how often the file had been truncated by then.
 * @version: on a leader, the file's when its pages were current, or 0.
 * @next: on a leader, the page after those that the last fault read.
 * @ahead: how many that were.
 */
struct mvx_view {
	struct list_head node;
	u32 id;
	struct mvx_mapped *file;
	struct mvx_segment segment;
	struct xarray pages;
	unsigned long nr_pages;
	pgoff_t end;
	u64 cuts;
	u64 version;
	pgoff_t next;
	unsigned int ahead;
};

/**
 * struct mvx_views - the views of one address space
 * @users: the processes that have it.
 * @lock: keeps changes from faults. It comes after the mmap lock.
 * @list: the views.
 * @nr_pages: of them all.
 * @mm: that address space, once it is charged for pages in doubt.
 * @unmapped: a mapping has gone since the list was last checked.
 * @fetched: on a follower, what it last fetched; see follower/share/view.c.
 * @shared: the mappings that are not views, as they can be stored to.
 *
 * Only the thread that has the turn changes anything, so that one reads without the lock.
 */
struct mvx_views {
	refcount_t users;
	struct mutex lock;	/* see above */
	struct list_head list;
	unsigned long nr_pages;
	struct mm_struct *mm;
	bool unmapped;
	struct {
		u32 view;
		pgoff_t index;
		struct page *page;
	} fetched;
	struct mvx_shared shared;
};

unsigned long mvx_all_view_pages(void);
struct mvx_views *mvx_views_new(struct mvx_views *parent);
void mvx_views_put(struct mvx_views *views);

static inline struct mvx_views *mvx_views_get(struct mvx_views *views)
{
	refcount_inc(&views->users);
	return views;
}

struct mvx_view *mvx_view_add(struct mvx_views *views, u32 id, struct mvx_mapped *file);
struct mvx_view *mvx_view_find(struct mvx_views *views, u32 id);
struct page *mvx_view_page(struct mvx_view *view, pgoff_t index);
bool mvx_view_is_current(struct mvx_view *view);
bool mvx_views_show(const struct mvx_views *views, const struct file *file);
bool mvx_view_is_mapped(const struct mvx_view *view);
int mvx_view_update(struct mvx_views *views, const struct mvx_view_update *update,
		    struct page *page);
void mvx_views_unmap(struct mvx_views *views);
void mvx_views_set_fetched(struct mvx_views *views, u32 view, pgoff_t index, struct page *page);

/* Which view a mapping shows, or 0. The tag tells its private data from any other's. */
#define MVX_VIEW_TAG	0x7669657700000000UL

static inline u32 mvx_view_id(const struct vm_area_struct *vma)
{
	unsigned long data = (unsigned long)vma->vm_private_data;

	return (data & GENMASK(63, 32)) == MVX_VIEW_TAG ? lower_32_bits(data) : 0;
}

#endif /* _POPCORN_MVX_MEMORY_VIEW_H */
