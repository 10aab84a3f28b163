// SPDX-License-Identifier: GPL-2.0
/*
 * Pages that other processes at home can reach too. They know nothing of the
 * shadow, so such a page is only lent: it is unmapped everywhere and stays locked,
 * as for I/O, and the shadow gives it back unasked within milliseconds.
 *
 * Of a page that the process can only read, the shadow gets a copy for as long.
 */

#include <linux/highmem.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "switch/page.h"

/* Only shared memory is read through nothing but mappings and its page lock. */
bool sw_cannot_lend(struct vm_area_struct *vma)
{
	if (is_vm_hugetlb_page(vma))
		return true;
	if (!(vma->vm_flags & VM_MAYSHARE))
		return false;
	if (!vma->vm_file || (vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP)))
		return true;
	return (vma->vm_flags & VM_WRITE) && !shmem_mapping(vma->vm_file->f_mapping);
}

static void send_copy(struct sw_process *process, u32 thread, unsigned long index,
		      struct page *frame, enum sw_access access)
{
	struct sw_record *record = sw_begin_record(process, thread);

	*record = (struct sw_record){
		.index = index,
		.len = PAGE_SIZE,
		.form = SW_FORM_FULL,
		.access = access,
		.flags = SW_PAGE_LENT,
	};
	memcpy_from_page((char *)(record + 1), frame, 0, PAGE_SIZE);
	sw_end_record(process, record);
	sw_flush(process, thread);
	process->stats.pages_sent++;
}

static void lease(struct sw_process *process, u32 thread, unsigned long index, struct page *frame)
{
	guard(mutex)(&process->lock);
	if (!process->link)
		return;
	process->has_leased = true;
	send_copy(process, thread, index, frame, SW_READ);
}

/* Returns 1 if the loan has taken over the lock and the reference. */
static int begin_loan(struct sw_process *process, u32 thread, unsigned long index,
		      struct page *frame)
{
	struct folio *folio = page_folio(frame);
	struct sw_page *page;

	/* The mapping was looked at under a lock that has been dropped since. */
	if (!folio->mapping)
		return -EAGAIN;
	if (folio_test_anon(folio) || !shmem_mapping(folio->mapping))
		return -EFAULT;
	unmap_mapping_pages(folio->mapping, folio->index, folio_nr_pages(folio), false);
	if (folio_maybe_dma_pinned(folio))
		return -EBUSY;

	guard(mutex)(&process->lock);
	if (!process->link)
		return 0;
	/* If the file was truncated, its old page may still be away. */
	page = sw_page_find(process, index);
	if (page)
		return page->lent ? -EBUSY : -EFAULT;
	page = sw_page_obtain(process, index);
	if (!page)
		return -ENOMEM;
	page->access = SW_NONE;
	page->frame = frame;
	page->lent = true;
	page->lent_at = ktime_get_ns();
	list_add_tail(&page->node, &process->loans);
	send_copy(process, thread, index, frame, SW_WRITE);
	return 1;
}

static bool is_lent(struct sw_process *process, unsigned long index)
{
	guard(mutex)(&process->lock);
	return sw_page_access(process, sw_page_find(process, index)) == SW_NONE;
}

/* With the layout lock held. Returns as sw_page_give(). */
int sw_lend(struct sw_process *process, u32 thread, unsigned long index, bool writable)
{
	struct page *frame;
	int ret = 0;

	if (is_lent(process, index))
		return 0;
	if (get_user_pages_unlocked(index << PAGE_SHIFT, 1, &frame, writable ? FOLL_WRITE : 0) != 1)
		return -EFAULT;

	if (!writable) {
		lease(process, thread, index, frame);
	} else if (folio_lock_killable(page_folio(frame))) {
		ret = -EINTR;
	} else {
		ret = begin_loan(process, thread, index, frame);
		if (ret > 0)
			return 0;
		unlock_page(frame);
	}
	put_page(frame);
	return ret;
}

/* @data is NULL if the page will not come back. It is then as it was before. */
void sw_end_loan(struct sw_process *process, struct sw_page *page, const void *data)
{
	lockdep_assert_held(&process->lock);
	if (data) {
		memcpy_to_page(page->frame, 0, data, PAGE_SIZE);
		folio_mark_dirty(page_folio(page->frame));
	}
	unlock_page(page->frame);
	put_page(page->frame);
	page->frame = NULL;
	page->lent = false;
	list_del_init(&page->node);
}

void sw_cancel_loans(struct sw_process *process)
{
	struct sw_page *page, *next;

	list_for_each_entry_safe(page, next, &process->loans, node)
		if (page->frame)
			sw_end_loan(process, page, NULL);
}
