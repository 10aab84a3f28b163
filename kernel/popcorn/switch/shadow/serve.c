// SPDX-License-Identifier: GPL-2.0
/* The pages that home asks for, those that it shares with others, and those that it unmaps. */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sched/signal.h>

#include "switch/message.h"
#include "switch/pages/give.h"
#include "switch/pages/page.h"
#include "switch/pages/waiters.h"
#include "switch/pairing.h"
#include "switch/shadow/serve.h"
#include "syscall/native.h"

/* Leaves @index at the page that could not be given, if any. */
static int give_from_shadow(struct sw_process *process, u32 thread, unsigned long *index,
			    const struct sw_want *want)
{
	struct vm_area_struct *vma;
	int err = 0;

	if (mmap_read_lock_killable(process->mm))
		return -EINTR;
	mutex_lock(&process->lock);
	while (process->link && xa_find(&process->pages, index, want->last, XA_PRESENT)) {
		vma = vma_lookup(process->mm, *index << PAGE_SHIFT);
		err = vma ? sw_answer_want(process, vma, *index, want->access, thread) : -EFAULT;
		if (err)
			break;
		++*index;
	}
	sw_flush(process, thread);
	mutex_unlock(&process->lock);
	mmap_read_unlock(process->mm);
	return err;
}

static bool is_here(struct sw_process *process, unsigned long index)
{
	guard(mutex)(&process->lock);
	return sw_page_access(process, sw_page_find(process, index)) != SW_NONE;
}

void sw_shadow_serve(struct sw_process *process, u32 thread, const struct sw_want *want)
{
	unsigned long index = want->first, deadline = jiffies + msecs_to_jiffies(SW_TIMEOUT_MS);
	int err;

	while ((err = give_from_shadow(process, thread, &index, want))) {
		/* Another thread may have taken it along while it was being faulted in. */
		if ((err != -EBUSY || time_before(jiffies, deadline)) &&
		    (sw_clear_the_way(index, err) || !is_here(process, index)))
			continue;
		sw_fail(process, "the shadow process on node %d could not give a page back (%pe)",
			link_this_node(), ERR_PTR(err));
		break;
	}
}

/* Give back the shared pages that have come so far. */
void sw_return_shared(struct sw_process *process)
{
	struct sw_want want = { .access = SW_WRITE };
	struct sw_page *page;
	u64 now;

	if (list_empty_careful(&process->shared))
		return;
	now = ktime_get_ns();
	while (!fatal_signal_pending(current)) {
		scoped_guard(mutex, &process->lock) {
			page = sw_oldest_shared(process);
			if (!page || page->moved_at > now || !process->link)
				return;
			want.first = page->index;
			want.last = page->index;
		}
		sw_shadow_serve(process, 0, &want);
	}
}

/* Erase the next pages in a row that are mapped, and those before them that are not. */
static unsigned long erase_run(struct sw_process *process, unsigned long *index,
			       unsigned long last)
{
	unsigned long count = 0, at = *index;
	struct sw_page *page;
	bool mapped;

	guard(mutex)(&process->lock);
	while ((page = xa_find(&process->pages, &at, last, XA_PRESENT))) {
		mapped = page->access != SW_NONE && !page->stashed;
		if (count && (!mapped || at != *index + count))
			return count;
		if (!count)
			*index = at;
		if (sw_is_being_mapped(process, at))
			return count;
		sw_page_erase(process, page);
		count += mapped;
	}
	if (!count)
		*index = last + 1;
	return count;
}

/* Forget all about a range. Home gives no page until it has the answer. */
void sw_discard(struct sw_process *process, unsigned long first, unsigned long last)
{
	unsigned long index = first, count;

	sw_return_shared(process);
	while (index <= last && !fatal_signal_pending(current)) {
		count = erase_run(process, &index, last);
		if (count && sc_madvise(index << PAGE_SHIFT, count << PAGE_SHIFT, MADV_DONTNEED))
			sw_fail(process, "the shadow process on node %d could not unmap memory",
				link_this_node());
		else if (!count && index <= last)
			usleep_range(SW_BUSY_WAIT_US, 2 * SW_BUSY_WAIT_US);
		index += count;
	}

	guard(mutex)(&process->lock);
	sw_wake_faults(process, first, last);
	sw_send(process, SW_MSG_FORGOTTEN, 0, NULL, 0);
}
