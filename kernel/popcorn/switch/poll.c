// SPDX-License-Identifier: GPL-2.0
/*
 * The page by which a thread is told to stop at a migration point. The process
 * maps it read-only. The kernel pins a private copy, and never reads from it.
 */

#include <linux/mm.h>

#include "switch/thread.h"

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

/*
 * In the shadow this fetches home's page like any other, for reading. So home
 * goes on deciding what is mapped there, and the process cannot write to it.
 */
int sw_poll_attach(struct sw_thread *thread, unsigned long thread_pointer)
{
	unsigned int flags = thread->group->is_shadow ? 0 : FOLL_FORCE | FOLL_WRITE;
	unsigned long address = thread_pointer - PAGE_SIZE;
	struct page *page;
	int ret;

	if (!PAGE_ALIGNED(address) || address >= SW_ADDRESS_LIMIT || !is_plain_memory(address))
		return -EFAULT;
	ret = pin_user_pages_fast(address, 1, flags | FOLL_LONGTERM, &page);
	if (ret != 1)
		return ret ?: -EFAULT;
	if (!PageAnon(page)) {
		unpin_user_page(page);
		return -EFAULT;
	}
	thread->thread_pointer = thread_pointer;
	WRITE_ONCE(thread->poll, page_address(page));
	return 0;
}

/* Nobody else can reach the page by now: a shadow's thread has left its process. */
void sw_poll_detach(struct sw_thread *thread)
{
	struct page *page;

	if (!thread->poll)
		return;
	sw_end_stay(thread);
	page = virt_to_page(thread->poll);
	/* A shadow's thread may be running its last instructions on what it says. */
	if (!thread->group->is_shadow)
		clear_page(thread->poll);
	thread->poll = NULL;
	unpin_user_pages_dirty_lock(&page, 1, true);
}

/* Write what changes only with the triggers. */
void sw_poll_describe(struct sw_thread *thread)
{
	const struct sw_triggers *triggers = &thread->triggers;
	struct popcorn_poll_page *page = thread->poll;
	struct sw_process *process = thread->process;

	memset(page->chosen, 0, sizeof(page->chosen));
	thread->watches = triggers->probability;
	for (u32 i = 0; i < triggers->nr_points; i++) {
		const struct sw_point *point = &triggers->points[i];
		u32 bit = point->function % POPCORN_CHOSEN_BITS;

		if (point->chance == SW_POINT_HOME ? !process->is_shadow : !point->chance)
			continue;
		page->chosen[bit / 8] |= BIT(bit % 8);
		thread->watches = true;
	}
	page->node = link_this_node();
	page->other_node = sw_other_node(process);
	page->away = process->is_shadow;
	page->switching = true;
	/* An arriving thread reads the skip count. One that is running has to be stopped. */
	thread->knows_skip = process->is_shadow;
}

/* May be called by anyone, after setting the flag that gives the reason. */
void sw_poll_raise(struct sw_thread *thread)
{
	struct popcorn_poll_page *page;

	/* Pairs with sw_poll_update(). */
	smp_mb();
	page = READ_ONCE(thread->poll);
	if (page)
		WRITE_ONCE(page->poll, POPCORN_POLL_ALL);
}

void sw_poll_update(struct sw_thread *thread)
{
	bool stops = thread->leaves || (thread->triggers.probability && !thread->knows_skip);

	WRITE_ONCE(thread->poll->poll,
		   stops ? POPCORN_POLL_ALL : thread->watches ? POPCORN_POLL_SOME : 0);
	/* Pairs with sw_poll_raise(): do not undo one. */
	smp_mb();
	if (READ_ONCE(thread->due) || (thread->process->is_shadow && READ_ONCE(thread->recalled)))
		WRITE_ONCE(thread->poll->poll, POPCORN_POLL_ALL);
}
