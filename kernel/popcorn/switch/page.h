/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping an address space coherent, page by page: both nodes may read a page,
 * or one may write it.
 *
 * A node only ever lowers its own access, and says so in a record that raises the
 * other's. That alone is safe, in any order. A WANT is no more than a hint to do
 * it, and whoever waits asks again after every change to the page.
 */
#ifndef _POPCORN_SWITCH_PAGE_H
#define _POPCORN_SWITCH_PAGE_H

#include "switch/thread.h"

/**
 * struct sw_page - a page that is not simply home's alone
 * @index: its address, in pages.
 * @node: in the process's travellers, or if @lent in its loans, or in neither.
 * @copy: see @stashed, @twinned and @dropped. NULL stands for zeroes.
 * @frame: at home, if @lent: the shared page, locked.
 * @keep_until: not to be given away before this time.
 * @lent_at: when the loan began.
 * @thread: the id of the thread that it travels with, or 0 for any.
 * @access: this node's &enum sw_access.
 * @idle: stays in a row on this node in which it was not used, by weight.
 * @clean: moves in a row in which it had not changed.
 * @stashed: it has come but is not mapped yet, and @copy is its contents.
 * @twinned: @copy is what last crossed the link, and the peer has the same.
 * @dropped: at home: @copy is the read copy that it gave up. If the shadow gave
 *	     up its own at the same time, home gets the page.
 * @lent: it is shared with other processes.
 * @used: since it came.
 * @dirty: it may have been written since it came.
 */
struct sw_page {
	unsigned long index;
	struct list_head node;
	void *copy;
	struct page *frame;
	u64 keep_until;
	u64 lent_at;
	u32 thread;
	u8 access;
	u8 idle;
	u8 clean;
	bool stashed;
	bool twinned;
	bool dropped;
	bool lent;
	bool used;
	bool dirty;
};

/**
 * struct sw_fault - a fault in progress
 * @node: in the process's faults.
 * @index: its page.
 * @task: who takes it.
 * @waits: for the page. Otherwise it is mapping the page, which has to stay.
 * @changed: the page has changed hands since.
 */
struct sw_fault {
	struct list_head node;
	unsigned long index;
	struct task_struct *task;
	bool waits;
	bool changed;
};

static inline struct sw_page *sw_page_find(struct sw_process *process, unsigned long index)
{
	lockdep_assert_held(&process->lock);
	return xa_load(&process->pages, index);
}

/* @page may be NULL. */
static inline enum sw_access sw_page_access(const struct sw_process *process,
					    const struct sw_page *page)
{
	if (page)
		return page->access;
	return process->is_shadow ? SW_NONE : SW_WRITE;
}

/* page.c: all with the process's lock held. */
struct sw_page *sw_page_obtain(struct sw_process *process, unsigned long index);
void sw_page_erase(struct sw_process *process, struct sw_page *page);
void sw_page_tidy(struct sw_process *process, struct sw_page *page);
void sw_page_list(struct sw_process *process, struct sw_page *page, u32 thread);
int sw_page_give(struct sw_process *process, struct vm_area_struct *vma, unsigned long index,
		 enum sw_access access, bool travels, u32 thread);
bool sw_page_pass_on(struct sw_process *process, struct sw_page *page, u32 thread);
void sw_page_settle(struct sw_process *process, struct sw_page *page);
int sw_page_accept(struct sw_process *process, const struct sw_record *record, u32 thread);

/* diff.c */
#define SW_MAX_DIFF	(sizeof(u64) + PAGE_SIZE)

size_t sw_diff_make(void *diff, void *twin, const void *data);
int sw_diff_apply(void *twin, const void *diff, size_t len);

/* fault.c */
vm_fault_t sw_fault(struct popcorn_pager *pager, struct vm_area_struct *vma,
		    unsigned long address, unsigned int flags);
int sw_install(struct sw_process *process, struct sw_page *page, struct vm_area_struct *vma,
	       bool writable);
bool sw_wake_faults(struct sw_process *process, unsigned long first, unsigned long last);
bool sw_is_being_mapped(struct sw_process *process, unsigned long index);
void sw_deny(struct sw_thread *thread, const struct sw_denial *denial);

/* serve.c */
void sw_serve(struct sw_process *process, u32 thread, const struct sw_want *want);
void sw_push_pages(struct sw_thread *thread);
void sw_return_loans(struct sw_process *process);
void sw_discard(struct sw_process *process, unsigned long first, unsigned long last);

/* loan.c */
bool sw_cannot_lend(struct vm_area_struct *vma);
int sw_lend(struct sw_process *process, u32 thread, unsigned long index, bool writable);
void sw_end_loan(struct sw_process *process, struct sw_page *page, const void *data);
void sw_cancel_loans(struct sw_process *process);

/* layout.c */
bool sw_changes_layout(int nr);
long sw_layout_call(struct sw_process *process, struct pt_regs *regs, int nr);
void sw_review_mappings(struct sw_process *process);
int sw_recall_all(struct sw_process *process);

#endif /* _POPCORN_SWITCH_PAGE_H */
