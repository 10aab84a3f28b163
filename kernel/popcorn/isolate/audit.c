// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/PID/popcorn/audit: what really lies next to a process's memory.
 *
 * The frames come from its page tables, and each neighbour is judged by its
 * struct page, so the audit works on any process and does not rest on the
 * allocator being right. A first walk notes the process's own frames. A second
 * looks around each one, while the page table's lock keeps it where it is.
 */

#include <linux/bitmap.h>
#include <linux/memory_hotplug.h>
#include <linux/pagewalk.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_choices.h>
#include <linux/swap.h>
#include <linux/swapops.h>

#include "isolate/isolate.h"
#include "isolate/limits.h"
#include "isolate/pool.h"

enum kind { DATA, TABLES, NR_KINDS };

/**
 * struct audit - an audit in progress
 * @pool: the process's, or NULL.
 * @guard: in pages.
 * @nr_frames: the size of each bitmap.
 * @own: the frames that the process has.
 * @seen: the frames that have been judged as neighbours of each kind.
 * @judging: this is the second walk.
 * @foreign: neighbours that someone else is using.
 * @unguarded: neighbours that are free for anyone to get.
 * @mixed: page tables next to the process's data, and its data next to them.
 * @movable: pages that are swapped out or could be moved.
 */
struct audit {
	struct popcorn_pool *pool;
	unsigned long guard;
	unsigned long nr_frames;
	unsigned long *own[NR_KINDS];
	unsigned long *seen[NR_KINDS];
	bool judging;
	unsigned long foreign;
	unsigned long unguarded;
	unsigned long mixed;
	unsigned long movable;
};

/* The arena says that the frame is its own, and the frame does not say otherwise. */
static bool is_reserved(struct audit *audit, enum kind kind, unsigned long pfn)
{
	struct page *page = pfn_to_page(pfn);
	struct arena *arena;
	bool idle;

	if (!audit->pool)
		return false;
	arena = kind == DATA ? &audit->pool->data : &audit->pool->tables;

	guard(spinlock_irqsave)(&arena->lock);
	if (!arena_owns_frame(arena, pfn, &idle) || PageCompound(page) || PageLRU(page) ||
	    PageSlab(page) || is_free_buddy_page(page))
		return false;
	if (idle)
		return page_count(page) && !page_mapped(page) && !PageTable(page);
	return kind == DATA ? !PageTable(page) : !page_mapped(page);
}

static void judge_neighbour(struct audit *audit, enum kind kind, unsigned long pfn)
{
	if (!pfn_to_online_page(pfn) || is_reserved(audit, kind, pfn))
		return;
	if (test_bit(pfn, audit->own[kind == DATA ? TABLES : DATA]))
		audit->mixed++;
	else if (test_bit(pfn, audit->own[kind]))
		return;
	else if (page_count(pfn_to_page(pfn)))
		audit->foreign++;
	else
		audit->unguarded++;
}

static void visit(struct audit *audit, enum kind kind, unsigned long pfn)
{
	unsigned long end = min(pfn + audit->guard + 1, audit->nr_frames);
	unsigned long near = pfn - min(pfn, audit->guard);

	if (pfn >= audit->nr_frames)
		return;
	if (!audit->judging) {
		__set_bit(pfn, audit->own[kind]);
		return;
	}
	for_each_clear_bit_from(near, audit->seen[kind], end) {
		__set_bit(near, audit->seen[kind]);
		judge_neighbour(audit, kind, near);
	}
}

static void visit_table(struct audit *audit, const void *entry)
{
	visit(audit, TABLES, page_to_pfn(virt_to_page(entry)));
}

static void visit_mapped(struct audit *audit, unsigned long pfn)
{
	struct folio *folio;

	if (!pfn_valid(pfn))
		return;
	folio = page_folio(pfn_to_page(pfn));
	if (!folio_test_anon(folio))
		return;
	visit(audit, DATA, pfn);
	if (audit->judging && (folio_test_lru(folio) || !folio_is_pooled(folio)))
		audit->movable++;
}

static int audit_pte(pte_t *ptep, unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	struct audit *audit = walk->private;
	pte_t pte = ptep_get(ptep);

	if (pte_none(pte))
		return 0;
	if (!pte_present(pte))
		audit->movable += audit->judging && !non_swap_entry(pte_to_swp_entry(pte));
	else if (!pte_special(pte))
		visit_mapped(audit, pte_pfn(pte));
	return 0;
}

static int audit_pmd(pmd_t *pmdp, unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	struct audit *audit = walk->private;
	spinlock_t *lock;	/* the pmd's */
	unsigned int i;
	pmd_t pmd;

	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;
	visit_table(audit, pmdp);

	lock = pmd_lock(walk->mm, pmdp);
	pmd = pmdp_get(pmdp);
	if (pmd_present(pmd) && !pmd_leaf(pmd)) {
		visit(audit, TABLES, page_to_pfn(pmd_page(pmd)));
	} else {
		/* Or the walk would split a huge page. */
		walk->action = ACTION_CONTINUE;
		for (i = 0; pmd_present(pmd) && i < PTRS_PER_PTE; i++)
			visit_mapped(audit, pmd_pfn(pmd) + i);
	}
	spin_unlock(lock);
	return 0;
}

static int audit_pud(pud_t *pud, unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	visit_table(walk->private, pud);
	return 0;
}

static int audit_p4d(p4d_t *p4d, unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	visit_table(walk->private, p4d);
	return 0;
}

/* The default would leave out mappings of devices, whose tables count too. */
static int audit_vma(unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	return 0;
}

static const struct mm_walk_ops audit_ops = {
	.p4d_entry = audit_p4d,
	.pud_entry = audit_pud,
	.pmd_entry = audit_pmd,
	.pte_entry = audit_pte,
	.test_walk = audit_vma,
	.walk_lock = PGWALK_RDLOCK,
};

/* A VMA at a time: tables outside one may be being freed. */
static int walk_process(struct audit *audit, struct mm_struct *mm)
{
	VMA_ITERATOR(vmi, mm, 0);
	struct vm_area_struct *vma;
	int err = 0;

	if (mmap_read_lock_killable(mm))
		return -EINTR;
	visit_table(audit, mm->pgd);
	for_each_vma(vmi, vma) {
		err = walk_page_range(mm, vma->vm_start, vma->vm_end, &audit_ops, audit);
		if (err)
			break;
	}
	mmap_read_unlock(mm);
	return err;
}

static unsigned long count_frames(void)
{
	unsigned long end = 0;
	int node;

	for_each_online_node(node)
		end = max(end, node_end_pfn(node));
	return end;
}

static int audit_mm(struct seq_file *m, struct mm_struct *mm)
{
	unsigned long *bitmaps __free(kvfree) = NULL;
	struct audit audit = { .pool = mm_popcorn_pool(mm), .nr_frames = count_frames() };
	size_t words = BITS_TO_LONGS(audit.nr_frames);
	int kind, err;

	bitmaps = kvcalloc(2 * NR_KINDS * words, sizeof(*bitmaps), GFP_KERNEL_ACCOUNT);
	if (!bitmaps)
		return -ENOMEM;
	for (kind = 0; kind < NR_KINDS; kind++) {
		audit.own[kind] = bitmaps + kind * words;
		audit.seen[kind] = bitmaps + (NR_KINDS + kind) * words;
	}
	audit.guard = (audit.pool ? audit.pool->data.guard : pool_guard()) * UNIT_PAGES;

	err = walk_process(&audit, mm);
	audit.judging = true;
	err = err ?: walk_process(&audit, mm);
	if (err)
		return err;

	seq_printf(m, "isolated: %s\n", str_yes_no(audit.pool));
	seq_printf(m, "guard_width_kib: %lu\n", audit.guard << (PAGE_SHIFT - 10));
	seq_printf(m, "data_pages: %u\n", bitmap_weight(audit.own[DATA], audit.nr_frames));
	seq_printf(m, "table_pages: %u\n", bitmap_weight(audit.own[TABLES], audit.nr_frames));
	seq_printf(m, "foreign: %lu\n", audit.foreign);
	seq_printf(m, "unguarded: %lu\n", audit.unguarded);
	seq_printf(m, "mixed: %lu\n", audit.mixed);
	seq_printf(m, "movable: %lu\n", audit.movable);
	return 0;
}

static struct mm_struct *get_process_mm(struct task_struct *process)
{
	struct task_struct *task;
	struct mm_struct *mm;

	guard(rcu)();
	for_each_thread(process, task) {
		mm = get_task_mm(task);
		if (mm)
			return mm;
	}
	return NULL;
}

int isolate_audit_show(struct seq_file *m, struct task_struct *process)
{
	struct mm_struct *mm;
	int err;

	/* Who lies next to whom is what an attacker would like to know. */
	if (!file_ns_capable(m->file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	mm = get_process_mm(process);
	if (!mm)
		return -ESRCH;
	err = audit_mm(m, mm);
	mmput(mm);
	return err;
}
