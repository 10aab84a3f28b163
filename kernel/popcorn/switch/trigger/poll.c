// SPDX-License-Identifier: GPL-2.0
/* Pinning a thread's poll page. */

#include <linux/mm.h>

#include "switch/limits.h"
#include "switch/trigger/poll.h"

static_assert(sizeof(struct popcorn_poll_page) == PAGE_SIZE);

static bool is_plain_memory(unsigned long address)
{
	struct vm_area_struct *vma;
	bool plain;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	plain = vma && vma_is_anonymous(vma) && !(vma->vm_flags & VM_EXEC);
	mmap_read_unlock(current->mm);
	return plain;
}

struct popcorn_poll_page *sw_poll_pin(unsigned long thread_pointer, unsigned int gup_flags)
{
	unsigned long address = thread_pointer - PAGE_SIZE;
	struct page *page;
	int ret;

	if (!PAGE_ALIGNED(address) || address >= SW_ADDRESS_LIMIT || !is_plain_memory(address))
		return ERR_PTR(-EFAULT);
	ret = pin_user_pages_fast(address, 1, gup_flags | FOLL_LONGTERM, &page);
	if (ret != 1)
		return ERR_PTR(ret ?: -EFAULT);
	if (!PageAnon(page)) {
		unpin_user_page(page);
		return ERR_PTR(-EFAULT);
	}
	return page_address(page);
}

void sw_poll_unpin(struct popcorn_poll_page *poll)
{
	struct page *page = virt_to_page(poll);

	unpin_user_pages_dirty_lock(&page, 1, true);
}
