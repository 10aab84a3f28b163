// SPDX-License-Identifier: GPL-2.0
/*
 * Views. A mapped file could change under one variant alone, so no variant maps the
 * file itself. Each maps copies of its pages, which never change once they are made.
 *
 * The leader copies a page when it first touches it, and records that. When one of
 * its calls returns and the file may have changed, it records a doubt: the pages
 * are unmapped, and each is compared with the file when it is next touched. Locks are
 * calls, so a program that synchronises by them sees what it would on Linux.
 *
 * A follower makes the same updates from the same records, so between two calls a
 * page has the same bytes in every variant.
 */

#include <linux/mm.h>
#include <linux/popcorn_hooks.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "mvx/memory/mapped.h"
#include "mvx/memory/view.h"

#define CURRENT	XA_MARK_0

static atomic_long_t all_pages;

/* On this node. */
unsigned long mvx_all_view_pages(void)
{
	return atomic_long_read(&all_pages);
}

/* A page in doubt is not mapped, but it is as much the process's, for the OOM killer too. */
static void count_doubted(struct mvx_views *views, const struct page *page, int step)
{
	if (page == MVX_NO_PAGE)
		return;
	if (!views->mm) {
		views->mm = current->mm;
		mmgrab(views->mm);
	}
	percpu_counter_add(&views->mm->rss_stat[MM_FILEPAGES], step);
}

/* Mark what the view has at @index. */
static void make_current(struct mvx_views *views, struct mvx_view *view, pgoff_t index)
{
	struct page *page = xa_load(&view->pages, index);

	if (page && !xa_get_mark(&view->pages, index, CURRENT)) {
		count_doubted(views, page, -1);
		xa_set_mark(&view->pages, index, CURRENT);
	}
}

static void doubt(struct mvx_views *views, struct mvx_view *view)
{
	unsigned long index;
	struct page *page;

	xa_for_each_marked(&view->pages, index, page, CURRENT) {
		count_doubted(views, page, 1);
		xa_clear_mark(&view->pages, index, CURRENT);
	}
}

static void drop_page(struct mvx_views *views, struct mvx_view *view, struct page *page)
{
	if (!page)
		return;
	if (page != MVX_NO_PAGE)
		put_page(page);
	view->nr_pages--;
	views->nr_pages--;
	atomic_long_dec(&all_pages);
}

static void drop_pages(struct mvx_views *views, struct mvx_view *view, pgoff_t first)
{
	unsigned long index;
	struct page *page;

	xa_for_each_start(&view->pages, index, page, first) {
		make_current(views, view, index);
		drop_page(views, view, xa_erase(&view->pages, index));
		cond_resched();
	}
}

static void view_free(struct mvx_views *views, struct mvx_view *view)
{
	drop_pages(views, view, 0);
	list_del(&view->node);
	mvx_mapped_put(view->file);
	kfree(view);
}

/* @file is NULL on a follower. */
struct mvx_view *mvx_view_add(struct mvx_views *views, u32 id, struct mvx_mapped *file)
{
	struct mvx_view *view = kzalloc(sizeof(*view), GFP_KERNEL_ACCOUNT);

	if (!view)
		return NULL;
	view->id = id;
	view->file = mvx_mapped_get(file);
	if (file) {
		mvx_mapped_lowest_end(file, &view->cuts);
		view->end = mvx_mapped_end(file);
	}
	xa_init_flags(&view->pages, XA_FLAGS_ACCOUNT);
	guard(mutex)(&views->lock);
	list_add(&view->node, &views->list);
	return view;
}

struct mvx_view *mvx_view_find(struct mvx_views *views, u32 id)
{
	struct mvx_view *view;

	list_for_each_entry(view, &views->list, node)
		if (view->id == id)
			return view;
	return NULL;
}

/* A child of @parent, which may be NULL, has its views and none of their pages. */
struct mvx_views *mvx_views_new(struct mvx_views *parent)
{
	struct mvx_views *views = kzalloc(sizeof(*views), GFP_KERNEL_ACCOUNT);
	const struct mvx_view *view;

	if (!views)
		return NULL;
	refcount_set(&views->users, 1);
	mutex_init(&views->lock);
	INIT_LIST_HEAD(&views->list);
	if (mvx_shared_init(&views->shared, parent ? &parent->shared : NULL)) {
		mvx_views_put(views);
		return NULL;
	}
	if (!parent)
		return views;

	/* Some may be marked not to be inherited. */
	views->unmapped = !xa_empty(&views->shared.attachments);
	list_for_each_entry_reverse(view, &parent->list, node) {
		struct mvx_view *copy = mvx_view_add(views, view->id, view->file);

		if (!copy) {
			mvx_views_put(views);
			return NULL;
		}
		copy->segment = view->segment;
	}
	return views;
}

void mvx_views_put(struct mvx_views *views)
{
	struct mvx_view *view, *next;

	if (!views || !refcount_dec_and_test(&views->users))
		return;
	mvx_views_set_fetched(views, 0, 0, NULL);
	list_for_each_entry_safe(view, next, &views->list, node)
		view_free(views, view);
	mvx_shared_destroy(&views->shared);
	if (views->mm)
		mmdrop(views->mm);
	kfree(views);
}

/* The page if it is current, MVX_NO_PAGE if that is, else NULL. */
struct page *mvx_view_page(struct mvx_view *view, pgoff_t index)
{
	return xa_get_mark(&view->pages, index, CURRENT) ? xa_load(&view->pages, index) : NULL;
}

/* Whether any page is. */
bool mvx_view_is_current(struct mvx_view *view)
{
	return xa_marked(&view->pages, CURRENT);
}

/* On a leader: whether one of @views shows the same file as @file, which may be NULL. */
bool mvx_views_show(const struct mvx_views *views, const struct file *file)
{
	const struct mvx_view *view;

	list_for_each_entry(view, &views->list, node)
		if (file && file_user_inode(view->file->file) == file_inode(file))
			return true;
	return false;
}

bool mvx_view_is_mapped(const struct mvx_view *view)
{
	VMA_ITERATOR(vmi, current->mm, 0);
	struct vm_area_struct *vma;

	guard(rwsem_read)(&current->mm->mmap_lock);
	for_each_vma(vmi, vma)
		if (mvx_view_id(vma) == view->id)
			return true;
	return false;
}

/* Unmap the pages from @first on, of the view @id or else of all. */
static void unmap(u32 id, pgoff_t first, bool written_too)
{
	VMA_ITERATOR(vmi, current->mm, 0);
	struct vm_area_struct *vma;
	pgoff_t skip;

	mmap_assert_locked(current->mm);
	for_each_vma(vmi, vma) {
		if (!mvx_view_id(vma) || (id && mvx_view_id(vma) != id))
			continue;
		skip = first > vma->vm_pgoff ? first - vma->vm_pgoff : 0;
		if (skip < vma_pages(vma))
			popcorn_zap(vma, vma->vm_start + (skip << PAGE_SHIFT), vma->vm_end,
				    written_too);
	}
}

/* Unmap every page that the process has not written. Those that are current come back. */
void mvx_views_unmap(struct mvx_views *views)
{
	if (list_empty(&views->list))
		return;
	guard(rwsem_read)(&current->mm->mmap_lock);
	guard(mutex)(&views->lock);
	unmap(0, 0, false);
}

/* Takes over the reference to @page. */
void mvx_views_set_fetched(struct mvx_views *views, u32 view, pgoff_t index, struct page *page)
{
	guard(mutex)(&views->lock);
	if (views->fetched.page && views->fetched.page != MVX_NO_PAGE)
		put_page(views->fetched.page);
	views->fetched.view = view;
	views->fetched.index = index;
	views->fetched.page = page;
}

/* Without a @page, the one that is there stays. */
static int set_page(struct mvx_views *views, struct mvx_view *view, pgoff_t index,
		    struct page *page)
{
	struct page *old;

	guard(mutex)(&views->lock);
	make_current(views, view, index);
	if (!page)
		return 0;
	old = xa_store(&view->pages, index, page, GFP_KERNEL_ACCOUNT);
	if (xa_is_err(old))
		return -ENOMEM;
	xa_set_mark(&view->pages, index, CURRENT);
	if (page != MVX_NO_PAGE)
		get_page(page);
	view->nr_pages++;
	views->nr_pages++;
	atomic_long_inc(&all_pages);
	drop_page(views, view, old);
	return 0;
}

static void withdraw(struct mvx_views *views, struct mvx_view *view,
		     const struct mvx_view_update *update)
{
	guard(rwsem_read)(&current->mm->mmap_lock);
	guard(mutex)(&views->lock);
	unmap(view->id, update->index, update->change == MVX_VIEW_CUT);
	if (update->change == MVX_VIEW_CLOSE)
		view_free(views, view);
	else if (update->change != MVX_VIEW_DOUBT)
		drop_pages(views, view, update->index);
	else
		doubt(views, view);
}

/**
 * mvx_view_update - make the change that a VIEW record describes
 * @views: current's, which has the turn.
 * @update: the change.
 * @page: for one that brings a page. The view takes a reference.
 *
 * Return: 0, -ENOENT if there is no such view, or -ENOMEM.
 */
int mvx_view_update(struct mvx_views *views, const struct mvx_view_update *update,
		    struct page *page)
{
	struct mvx_view *view = mvx_view_find(views, update->view);

	if (!view)
		return -ENOENT;
	switch (update->change) {
	case MVX_VIEW_PAGE:
	case MVX_VIEW_ZEROES:
		return set_page(views, view, update->index, page);
	case MVX_VIEW_SAME:
		return set_page(views, view, update->index, NULL);
	case MVX_VIEW_MISSING:
		return set_page(views, view, update->index, MVX_NO_PAGE);
	default:
		withdraw(views, view, update);
		return 0;
	}
}
