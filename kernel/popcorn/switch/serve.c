// SPDX-License-Identifier: GPL-2.0
/*
 * Giving pages away: those that the peer asks for, and those that a thread is
 * likely to need there. All of it runs in a task of the process itself, with its
 * limits, and may sleep.
 */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sched/signal.h>
#include <linux/unistd.h>

#include "switch/page.h"
#include "syscall/call.h"

#define BUSY_WAIT_US	100

static int answer(struct sw_process *process, struct vm_area_struct *vma, unsigned long index,
		  enum sw_access want, u32 thread)
{
	struct sw_page *page = sw_page_find(process, index);
	enum sw_access have = sw_page_access(process, page);
	bool travels = false;

	/* What the peer wants is on its way already. */
	if (have == SW_NONE || (have == SW_READ && want == SW_READ))
		return 0;
	if (page && page->keep_until && ktime_get_ns() < page->keep_until)
		return -EBUSY;

	if (page && page->lent) {
		want = SW_WRITE;
	} else if (page && have == SW_WRITE && (vma->vm_flags & VM_WRITE)) {
		/* Whoever reads a page that keeps changing is about to write it. */
		if (page->twinned ? page->clean < SW_MAX_CLEAN : page->dirty)
			want = SW_WRITE;
		travels = want == SW_WRITE && !list_empty(&page->node);
	}
	return sw_page_give(process, vma, index, want, travels, thread);
}

/* Deal with what kept a page from being given. Returns whether to try again. */
static bool clear_the_way(unsigned long index, int err)
{
	struct page *frame;

	if (err == -EBUSY) {
		usleep_range(BUSY_WAIT_US, 2 * BUSY_WAIT_US);
	} else {
		if (err != -EAGAIN ||
		    get_user_pages_unlocked(index << PAGE_SHIFT, 1, &frame, 0) != 1)
			return false;
		put_page(frame);
	}
	return !fatal_signal_pending(current);
}

/* Returns with the mmap lock held, unless there is no such mapping. */
static struct vm_area_struct *lock_mapping(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma;

	if (mmap_read_lock_killable(mm))
		return NULL;
	vma = vma_lookup(mm, address);
	return vma ?: expand_stack(mm, address);
}

static bool allows(const struct vm_area_struct *vma, enum sw_access access)
{
	/* Code is of no use to the other ISA, except to an attacker. */
	if (vma->vm_file && (vma->vm_flags & VM_EXEC))
		return false;
	return vma->vm_flags & (access == SW_WRITE ? VM_WRITE : VM_READ | VM_WRITE);
}

static int give_from_home(struct sw_process *process, struct vm_area_struct *vma, u32 thread,
			  const struct sw_want *want)
{
	unsigned long index, last = min_t(u64, want->last, (vma->vm_end - 1) >> PAGE_SHIFT);
	struct sw_page *page;
	int err;

	guard(mutex)(&process->lock);
	if (!process->link)
		return 0;
	err = answer(process, vma, want->first, want->access, thread);
	last = min_t(u64, last, want->first + SW_MAX_READAHEAD - 1);
	for (index = want->first + 1; !err && index <= last; index++) {
		page = sw_page_find(process, index);
		if ((page && !list_empty(&page->node)) ||
		    answer(process, vma, index, want->access, thread))
			break;
	}
	sw_flush(process, thread);
	return err;
}

/* The shadow has no mappings of its own to go by: home's decide what is a fault. */
static int try_at_home(struct sw_process *process, u32 thread, const struct sw_want *want)
{
	struct vm_area_struct *vma = lock_mapping(process->mm, want->first << PAGE_SHIFT);
	bool shared, writable;
	int err;

	if (!vma)
		return -EACCES;
	shared = vma->vm_flags & VM_MAYSHARE;
	writable = vma->vm_flags & VM_WRITE;
	if (!allows(vma, want->access))
		err = -EACCES;
	else if (sw_cannot_lend(vma))
		err = -EFAULT;
	else
		err = shared ? 0 : give_from_home(process, vma, thread, want);
	mmap_read_unlock(process->mm);
	return err || !shared ? err : sw_lend(process, thread, want->first, writable);
}

static void serve_at_home(struct sw_process *process, u32 thread, const struct sw_want *want)
{
	struct sw_denial denial = { .index = want->first };
	int err;

	if (down_read_killable(&process->layout))
		return;
	do {
		err = try_at_home(process, thread, want);
	} while (err && clear_the_way(want->first, err));
	up_read(&process->layout);

	if (!err || fatal_signal_pending(current))
		return;
	guard(mutex)(&process->lock);
	denial.signal = err == -EACCES ? SIGSEGV : SIGBUS;
	if (err == -ENOMEM)
		sw_fail_locked(process, "node %d ran out of memory", link_this_node());
	else
		sw_send(process, SW_MSG_DENY, thread, &denial, sizeof(denial));
}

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
		err = vma ? answer(process, vma, *index, want->access, thread) : -EFAULT;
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

static void serve_in_shadow(struct sw_process *process, u32 thread, const struct sw_want *want)
{
	unsigned long index = want->first, deadline = jiffies + msecs_to_jiffies(SW_TIMEOUT_MS);
	int err;

	while ((err = give_from_shadow(process, thread, &index, want))) {
		/* Another thread may have taken it along while it was being faulted in. */
		if ((err != -EBUSY || time_before(jiffies, deadline)) &&
		    (clear_the_way(index, err) || !is_here(process, index)))
			continue;
		sw_fail(process, "the shadow process on node %d could not give a page back (%pe)",
			link_this_node(), ERR_PTR(err));
		break;
	}
}

void sw_serve(struct sw_process *process, u32 thread, const struct sw_want *want)
{
	sw_wait_for_room(process);
	if (process->is_shadow)
		serve_in_shadow(process, thread, want);
	else
		serve_at_home(process, thread, want);
}

/* With the mmap lock and the process's lock. A page that cannot go now is fetched later. */
void sw_push_pages(struct sw_thread *thread)
{
	struct sw_process *process = thread->process;
	struct vm_area_struct *vma = NULL;
	struct sw_page *page, *next;
	bool unchanging, travels;

	list_for_each_entry_safe(page, next, &process->travellers, node) {
		if (page->access != SW_WRITE || (page->thread && page->thread != thread->id))
			continue;
		if (!vma || !in_range(page->index << PAGE_SHIFT, vma->vm_start,
				      vma->vm_end - vma->vm_start))
			vma = vma_lookup(process->mm, page->index << PAGE_SHIFT);
		if (!vma || (vma->vm_flags & (VM_WRITE | VM_MAYSHARE)) != VM_WRITE) {
			sw_page_settle(process, page);
			sw_page_tidy(process, page);
			continue;
		}
		page->idle = page->used ? 0 : page->idle + (page->clean ? 1 : SW_IDLE_IF_CHANGED);
		unchanging = page->clean >= SW_MAX_CLEAN;
		travels = !unchanging && page->idle < SW_MAX_IDLE;
		if (!travels || !sw_page_pass_on(process, page, thread->id))
			sw_page_give(process, vma, page->index, unchanging ? SW_READ : SW_WRITE,
				     travels, thread->id);
	}
}

/* In the shadow: give back the shared pages that have come so far. */
void sw_return_loans(struct sw_process *process)
{
	struct sw_want want = { .access = SW_WRITE };
	struct sw_page *page;
	u64 now;

	if (list_empty_careful(&process->loans))
		return;
	now = ktime_get_ns();
	while (!fatal_signal_pending(current)) {
		scoped_guard(mutex, &process->lock) {
			page = list_first_entry_or_null(&process->loans, struct sw_page, node);
			if (!page || page->lent_at > now || !process->link)
				return;
			want.first = page->index;
			want.last = page->index;
		}
		serve_in_shadow(process, 0, &want);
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

/* In the shadow: forget all about a range. Home gives no page until it has the answer. */
void sw_discard(struct sw_process *process, unsigned long first, unsigned long last)
{
	u64 args[SC_MAX_ARGS] = { [2] = MADV_DONTNEED };
	unsigned long index = first, count;

	sw_return_loans(process);
	while (index <= last && !fatal_signal_pending(current)) {
		count = erase_run(process, &index, last);
		args[0] = index << PAGE_SHIFT;
		args[1] = count << PAGE_SHIFT;
		if (count && sc_native(__NR_madvise, args))
			sw_fail(process, "the shadow process on node %d could not unmap memory",
				link_this_node());
		else if (!count && index <= last)
			usleep_range(BUSY_WAIT_US, 2 * BUSY_WAIT_US);
		index += count;
	}

	guard(mutex)(&process->lock);
	sw_wake_faults(process, first, last);
	sw_send(process, SW_MSG_FORGOTTEN, 0, NULL, 0);
}
