// SPDX-License-Identifier: GPL-2.0
/*
 * Robust mutexes. When a thread ends, the kernel marks each lock on its list that
 * holds its id. A follower's locks hold the leader's id, so they are marked here.
 */

#include <linux/mutex.h>
#include <linux/futex.h>
#include <linux/uaccess.h>

#include "mvx/follower/robust.h"

/* The lowest bit of a link says that the lock inherits priority. */
static struct robust_list __user *follow_link(struct robust_list __user *link)
{
	return (struct robust_list __user *)((unsigned long)link & ~1UL);
}

static void mark(struct robust_list __user *entry, long offset, pid_t owner)
{
	u32 __user *word = (void __user *)entry + offset;
	u32 value;

	if (entry && !get_user(value, word) && (value & FUTEX_TID_MASK) == owner)
		put_user((value & FUTEX_WAITERS) | FUTEX_OWNER_DIED, word);
}

/* Current is about to leave its program, and still has its memory. */
void mvx_mark_locks(struct mvx_thread *thread)
{
	struct robust_list_head __user *list = current->robust_list;
	struct robust_list __user *entry, *next;
	int left = ROBUST_LIST_LIMIT;
	struct robust_list_head head;

	if (!list || copy_from_user(&head, list, sizeof(head)))
		return;
	entry = follow_link(head.list.next);

	for (; entry != &list->list && left && !get_user(next, &entry->next); left--) {
		mark(entry, head.futex_offset, thread->tid);
		entry = follow_link(next);
	}
	mark(follow_link(head.list_op_pending), head.futex_offset, thread->tid);
	current->robust_list = NULL;
}
