// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that change or copy the address space. They all run at home, while no
 * page can leave. The shadow has no mappings to keep in step, only pages: those
 * of a range that goes away it forgets, and those whose contents matter to the
 * call come home first.
 */

#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sched/mm.h>
#include <asm/syscall.h>

#include "switch/page.h"

#define LAST_INDEX	((SW_ADDRESS_LIMIT >> PAGE_SHIFT) - 1)

/* Pages from @first to @last. There are none if @first is the greater. */
struct span {
	unsigned long first;
	unsigned long last;
};

static const struct span everything = { 0, LAST_INDEX };

static struct span span_of(unsigned long address, unsigned long len)
{
	address = untagged_addr(address);
	if (!len || address >= SW_ADDRESS_LIMIT)
		return (struct span){ 1, 0 };
	len = min(len, SW_ADDRESS_LIMIT - address);
	return (struct span){ address >> PAGE_SHIFT, (address + len - 1) >> PAGE_SHIFT };
}

/* Drops the process's lock meanwhile. */
static int wait_for_records(struct sw_process *process)
{
	u64 seen = process->nr_records;
	int err;

	mutex_unlock(&process->lock);
	err = wait_event_killable(process->wait, READ_ONCE(process->nr_records) != seen ||
						 !READ_ONCE(process->link));
	mutex_lock(&process->lock);
	return err ?: process->link ? 0 : -ENOLINK;
}

/* The same, and not killable: others may use the address space, which must not stay half done. */
static bool wait_until_forgotten(struct sw_process *process)
{
	mutex_unlock(&process->lock);
	wait_event_idle_timeout(process->wait, !READ_ONCE(process->forgetting),
				msecs_to_jiffies(SW_TIMEOUT_MS));
	mutex_lock(&process->lock);
	if (process->forgetting)
		sw_fail_locked(process, "node %d has not answered for %d s", process->stats.peer,
			       SW_TIMEOUT_MS / 1000);
	return process->link;
}

/* The first of the pages that only the shadow has, as many as are asked for at once. */
static bool next_batch(struct sw_process *process, struct span span, struct sw_want *want)
{
	unsigned int count = 0;
	struct sw_page *page;
	unsigned long index;

	xa_for_each_range(&process->pages, index, page, span.first, span.last) {
		if (page->access != SW_NONE)
			continue;
		if (!count)
			want->first = index;
		want->last = index;
		if (++count == SW_RECALL_BATCH)
			break;
	}
	return count;
}

/* Narrows @span to the next batch and fetches that. Returns 1 if there was one. */
static int fetch_batch(struct sw_process *process, struct span *span)
{
	struct sw_want want = { .access = SW_READ }, left;
	int err;

	guard(mutex)(&process->lock);
	if (!next_batch(process, *span, &want))
		return 0;
	span->last = want.last;
	sw_send(process, SW_MSG_WANT, 0, &want, sizeof(want));
	while (next_batch(process, *span, &left)) {
		err = wait_for_records(process);
		if (err)
			return err;
	}
	return 1;
}

static int install_all(struct sw_process *process, struct span span)
{
	struct vm_area_struct *vma;
	struct sw_page *page;
	unsigned long index;
	int err = 0;

	if (mmap_read_lock_killable(process->mm))
		return -EINTR;
	mutex_lock(&process->lock);
	xa_for_each_range(&process->pages, index, page, span.first, span.last) {
		vma = page->stashed ? vma_lookup(process->mm, index << PAGE_SHIFT) : NULL;
		if (vma && sw_install(process, page, vma, false) == -ENOMEM) {
			err = -ENOMEM;
			break;
		}
	}
	mutex_unlock(&process->lock);
	mmap_read_unlock(process->mm);
	return err;
}

/* Have home's page tables show the true contents. The shadow may keep read copies. */
static int recall(struct sw_process *process, struct span span)
{
	struct span part;
	int ret = 0;

	for (; !ret && span.first <= span.last; span.first = part.last + 1) {
		part = span;
		ret = min(fetch_batch(process, &part), 0) ?: install_all(process, part);
	}
	return ret;
}

/* Make the pages home's alone, as its page tables have them. Returns whether any was not. */
static bool forget(struct sw_process *process, struct span span)
{
	struct sw_want want = { span.first, span.last };
	bool any = false, is_away = false;
	struct sw_page *page;
	unsigned long index;

	if (span.first > span.last)
		return false;
	guard(mutex)(&process->lock);
	if (!process->link)
		return false;
	xa_for_each_range(&process->pages, index, page, span.first, span.last) {
		any = true;
		if (page->access == SW_WRITE)
			sw_page_settle(process, page);
		else
			is_away = true;
	}

	if (is_away || process->has_leased) {
		process->has_leased = false;
		process->forgetting = true;
		sw_send(process, SW_MSG_FORGET, 0, &want, sizeof(want));
		if (!wait_until_forgotten(process))
			return false;
	}
	sw_flush(process, 0);
	xa_for_each_range(&process->pages, index, page, span.first, span.last) {
		if (page->frame)
			sw_end_loan(process, page, NULL);
		sw_page_erase(process, page);
	}
	sw_wake_faults(process, span.first, span.last);
	return any;
}

static int reclaim(struct sw_process *process, struct span span)
{
	int err = recall(process, span);

	if (!err)
		forget(process, span);
	return err;
}

/* With every thread at home. Afterwards the shadow has nothing that matters. */
int sw_recall_all(struct sw_process *process)
{
	int err;

	if (down_write_killable(&process->layout))
		return -EINTR;
	err = reclaim(process, everything);
	up_write(&process->layout);
	return err;
}

static bool find_unlendable(struct sw_process *process)
{
	VMA_ITERATOR(vmi, process->mm, 0);
	struct vm_area_struct *vma;
	bool found = false;

	mmap_read_lock(process->mm);
	for_each_vma(vmi, vma) {
		found |= sw_cannot_lend(vma);
		if ((vma->vm_flags & VM_SHARED) && vma->vm_file)
			WRITE_ONCE(process->has_shared_files, true);
	}
	mmap_read_unlock(process->mm);
	return found;
}

/* Ground the process for as long as it has a mapping that cannot be lent. */
void sw_review_mappings(struct sw_process *process)
{
	bool grounded, news;

	scoped_guard(rwsem_write, &process->layout) {
		grounded = find_unlendable(process);
		guard(mutex)(&process->lock);
		news = grounded && !process->grounded;
		process->grounded = grounded;
	}
	if (news && READ_ONCE(process->group->settings.on))
		sw_report(process->group->pid, "stays-home",
			  "the process stays home while it has a writable shared mapping of a file, or maps a device or huge pages");
	if (news && sw_gather(process) == -ETIMEDOUT)
		sw_fail(process, "a thread did not come home for a shared mapping of a file");
}

bool sw_changes_layout(int nr)
{
	switch (nr) {
	case __NR_brk:
	case __NR_clone:
	case __NR_clone3:
	case __NR_madvise:
	case __NR_mmap:
	case __NR_mprotect:
	case __NR_mremap:
	case __NR_munmap:
	case __NR_pkey_mprotect:
	case __NR_remap_file_pages:
	case __NR_shmat:
	case __NR_shmdt:
#ifdef CONFIG_X86_64
	case __NR_fork:
#endif
		return true;
	default:
		return false;
	}
}

static bool has_pages(struct sw_process *process, struct span span)
{
	guard(mutex)(&process->lock);
	return xa_find(&process->pages, &span.first, span.last, XA_PRESENT);
}

static long run_madvise(struct sw_process *process, struct pt_regs *regs,
			const unsigned long *args)
{
	struct span span = span_of(args[0], args[1]);
	long ret;

	switch ((int)args[2]) {
	case MADV_FREE:
		/* It is only advice, and the two nodes must not disagree on what is left. */
		if (has_pages(process, span))
			return 0;
		break;
	case MADV_DONTNEED:
		ret = popcorn_native_syscall(regs, __NR_madvise);
		/* Another thread may have fetched a page in between. */
		if ((ret && ret != -ENOMEM) || !forget(process, span))
			return ret;
		break;
	case MADV_DONTNEED_LOCKED:
	case MADV_REMOVE:
		ret = reclaim(process, span);
		if (ret)
			return ret;
		break;
	}
	return popcorn_native_syscall(regs, __NR_madvise);
}

static struct span mapping_at(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma;
	unsigned long len;

	mmap_read_lock(mm);
	vma = vma_lookup(mm, address);
	len = vma ? vma->vm_end - address : 0;
	mmap_read_unlock(mm);
	return span_of(address, len);
}

static int before_call(struct sw_process *process, int nr, const unsigned long *args)
{
	switch (nr) {
	case __NR_brk:
	case __NR_munmap:
	case __NR_shmat:
		return 0;
	/* These two may fault the new mapping in before they return. */
	case __NR_mmap:
		return args[3] & MAP_FIXED ? reclaim(process, span_of(args[0], args[1])) : 0;
	case __NR_mremap:
		return reclaim(process, span_of(args[0], args[1])) ?:
		       args[3] & MREMAP_FIXED ? reclaim(process, span_of(args[4], args[2])) : 0;
	case __NR_mprotect:
	case __NR_pkey_mprotect:
	case __NR_remap_file_pages:
		return reclaim(process, span_of(args[0], args[1]));
	case __NR_shmdt:
		return reclaim(process, mapping_at(process->mm, args[0]));
	default:
		return recall(process, everything);
	}
}

static void after_call(struct sw_process *process, int nr, const unsigned long *args,
		       unsigned long ret, unsigned long old_brk)
{
	switch (nr) {
	case __NR_brk:
		if (PAGE_ALIGN(ret) < PAGE_ALIGN(old_brk))
			forget(process, span_of(PAGE_ALIGN(ret), old_brk - PAGE_ALIGN(ret)));
		break;
	case __NR_mmap:
		forget(process, span_of(ret, args[1]));
		break;
	case __NR_mremap:
		forget(process, span_of(ret, args[2]));
		break;
	case __NR_munmap:
		forget(process, span_of(args[0], args[1]));
		break;
	case __NR_shmat:
		forget(process, mapping_at(process->mm, ret));
		break;
	}
}

static bool may_change_grounding(struct sw_process *process, int nr, const unsigned long *args)
{
	if (nr == __NR_mmap && ((args[3] & MAP_HUGETLB) || !(args[3] & MAP_ANONYMOUS)))
		return true;
	if (nr == __NR_mprotect || nr == __NR_pkey_mprotect)
		return READ_ONCE(process->has_shared_files);
	return nr == __NR_shmat || READ_ONCE(process->grounded);
}

long sw_layout_call(struct sw_process *process, struct pt_regs *regs, int nr)
{
	unsigned long args[SC_MAX_ARGS], old_brk;
	long ret;

	syscall_get_arguments(current, regs, args);
	if (nr == __NR_clone && (args[0] & CLONE_VM))
		return popcorn_native_syscall(regs, nr);
	if (down_write_killable(&process->layout))
		return -EINTR;

	old_brk = READ_ONCE(process->mm->brk);
	if (nr == __NR_madvise)
		ret = run_madvise(process, regs, args);
	else
		ret = before_call(process, nr, args) ?: popcorn_native_syscall(regs, nr);
	if (!IS_ERR_VALUE(ret))
		after_call(process, nr, args, ret, old_brk);
	up_write(&process->layout);

	if (!IS_ERR_VALUE(ret) && may_change_grounding(process, nr, args))
		sw_review_mappings(process);
	return ret;
}
