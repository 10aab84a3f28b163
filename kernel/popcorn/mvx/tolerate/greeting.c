// SPDX-License-Identifier: GPL-2.0
/*
 * A server that speaks first may send a challenge that it has seeded from an address. With this
 * rule the leader's goes out. The follower has to check the client's answer against the same one,
 * so it takes the leader's bytes wherever it has kept its own. That is looked for behind the
 * pointers on its stack, since the function that made the challenge has not returned yet.
 */

#include <linux/file.h>
#include <linux/net.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "mvx/tolerate/greeting.h"

/* Two challenges have fewer equal bytes in a row than this, and a shorter one is found by chance. */
#define MIN_RUN		4
#define STACK_WORDS	1024
/* The size of the largest struct that the challenge may be a member of. */
#define REACH		SZ_32K

/* Only its address is used, in the private pointer of a socket's inode. */
static char unspoken;

/* @fd has just been accepted. */
void mvx_expect_greeting(int fd)
{
	struct file *file __free(fput) = fget(fd);

	if (file && sock_from_file(file))
		cmpxchg(&file_inode(file)->i_private, NULL, &unspoken);
}

/* Whether @call is the first that sends or receives on an accepted @file, and a short send. */
bool mvx_is_greeting(const struct sc_call *call, struct file *file)
{
	return (call->row->flags & (SC_SEND | SC_STREAM)) &&
	       cmpxchg(&file_inode(file)->i_private, &unspoken, NULL) == &unspoken &&
	       sc_payload(call) && call->wanted <= MVX_MAX_GREETING;
}

/**
 * struct search - for a follower's challenge
 * @ours: its greeting.
 * @theirs: the leader's.
 * @len: of each.
 * @seen: the pages that have been searched.
 * @stack: a copy of the top of the stack.
 * @page: one of the page in hand, and of the start of the next.
 */
struct search {
	const u8 *ours;
	const u8 *theirs;
	size_t len;
	struct xarray seen;
	unsigned long stack[STACK_WORDS];
	u8 page[PAGE_SIZE + MVX_MAX_GREETING];
};

/* The length of the differing run that starts at @start. */
static size_t run_at(const struct search *search, size_t start)
{
	size_t end = start;

	for (size_t i = start; i < search->len && i < end + MIN_RUN; i++)
		if (search->ours[i] != search->theirs[i])
			end = i + 1;
	return end - start;
}

/* No page is faulted in: one that has just been written to is there. */
static void search_page(struct search *search, u8 __user *page)
{
	size_t size = PAGE_SIZE, len;

	if (copy_from_user_nofault(search->page, page, PAGE_SIZE))
		return;
	if (!copy_from_user_nofault(search->page + size, page + size, MVX_MAX_GREETING))
		size += MVX_MAX_GREETING;
	for (size_t start = 0; start < search->len; start += len ?: 1) {
		const u8 *run = search->ours + start, *at = search->page;

		len = *run != search->theirs[start] ? run_at(search, start) : 0;
		for (; len >= MIN_RUN && (at = memchr(at, *run, search->page + PAGE_SIZE - at)); at++)
			if (at + len <= search->page + size && !memcmp(at, run, len))
				copy_to_user_nofault(page + (at - search->page), search->theirs + start, len);
	}
}

static void search_from(struct search *search, unsigned long address)
{
	if (address >= TASK_SIZE - REACH)
		return;
	for (unsigned long page = address & PAGE_MASK; page < address + REACH; page += PAGE_SIZE)
		if (!xa_insert(&search->seen, page >> PAGE_SHIFT, xa_mk_value(0), GFP_KERNEL_ACCOUNT))
			search_page(search, (u8 __user *)page);
}

/* Current has the turn. Where it keeps bytes out of reach, it diverges once it uses them. */
void mvx_adopt_challenge(struct sc_bytes ours, struct sc_bytes theirs)
{
	struct search *search __free(kvfree) = kvzalloc(sizeof(*search), GFP_KERNEL_ACCOUNT);
	unsigned long top = user_stack_pointer(current_pt_regs());

	if (!search)
		return;
	search->ours = ours.data;
	search->theirs = theirs.data;
	search->len = ours.len;
	xa_init(&search->seen);
	/* The stack may end sooner, and the rest is then zero. */
	if (copy_from_user(search->stack, (void __user *)top, sizeof(search->stack)) == sizeof(search->stack))
		return;
	search_from(search, top);
	for (int i = 0; i < STACK_WORDS; i++) {
		if (search->stack[i] >= PAGE_SIZE)
			search_from(search, search->stack[i]);
		cond_resched();
	}
	xa_destroy(&search->seen);
}
