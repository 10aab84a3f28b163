// SPDX-License-Identifier: GPL-2.0
/*
 * The other processes know nothing of the shadow. So while a shared page is there,
 * it is unmapped everywhere and stays locked, as for I/O, and the shadow gives it
 * back unasked within milliseconds.
 *
 * Of a page that the process can only read, the shadow gets a copy for as long.
 */

#include <linux/highmem.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "switch/home/shared.h"
#include "switch/message.h"
#include "switch/pages/page.h"

/* Only shared memory is read through nothing but mappings and its page lock. */
bool sw_cannot_share(struct vm_area_struct *vma)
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
		.flags = SW_PAGE_SHARED,
	};
	memcpy_from_page((char *)(record + 1), frame, 0, PAGE_SIZE);
	sw_end_record(process, record);
	sw_flush(process, thread);
	process->pages_sent++;
}

static void give_copy(struct sw_process *process, u32 thread, unsigned long index,
		      struct page *frame)
{
	guard(mutex)(&process->lock);
	if (!process->link)
		return;
	sw_home(process)->has_sent_copies = true;
	send_copy(process, thread, index, frame, SW_READ);
}

/* Returns 1 if the &struct sw_page has taken over the lock and the reference. */
static int give_frame(struct sw_process *process, u32 thread, unsigned long index,
		      struct page *frame)
{
	struct folio *folio = page_folio(frame);
	struct sw_page *page;

	/* The mapping was looked at under a lock that has been dropped since. */
	if (!folio->mapping)
		return -EAGAIN;
	if (folio_test_anon(folio) || !shmem_mapping(folio->mapping))
		return -EFAULT;
	/* The lock is a whole folio's, and an instruction may need two of its pages. */
	if (folio_test_large(folio) && split_huge_page(frame))
		return -EBUSY;
	folio = page_folio(frame);
	unmap_mapping_pages(folio->mapping, folio->index, 1, false);
	if (folio_maybe_dma_pinned(folio))
		return -EBUSY;

	guard(mutex)(&process->lock);
	if (!process->link)
		return 0;
	/* If the file was truncated, its old page may still be away. */
	page = sw_page_find(process, index);
	if (page)
		return page->shared ? -EBUSY : -EFAULT;
	page = sw_page_obtain(process, index);
	if (!page)
		return -ENOMEM;
	sw_page_set_access(process, page, SW_NONE);
	page->frame = frame;
	page->shared = true;
	page->moved_at = ktime_get_ns();
	list_add_tail(&page->node, &process->shared);
	send_copy(process, thread, index, frame, SW_WRITE);
	return 1;
}

static bool is_away(struct sw_process *process, unsigned long index)
{
	guard(mutex)(&process->lock);
	return sw_page_access(process, sw_page_find(process, index)) == SW_NONE;
}

/* Returns as sw_page_give(). */
int sw_give_shared(struct sw_process *process, u32 thread, unsigned long index, bool writable)
{
	struct page *frame;
	int ret = 0;

	lockdep_assert_held(&sw_home(process)->layout);
	if (is_away(process, index))
		return 0;
	if (get_user_pages_unlocked(index << PAGE_SHIFT, 1, &frame, writable ? FOLL_WRITE : 0) != 1)
		return -EFAULT;

	if (!writable) {
		give_copy(process, thread, index, frame);
	} else if (folio_lock_killable(page_folio(frame))) {
		ret = -EINTR;
	} else {
		ret = give_frame(process, thread, index, frame);
		if (ret > 0)
			return 0;
		unlock_page(frame);
	}
	put_page(frame);
	return ret;
}
