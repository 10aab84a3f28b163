// SPDX-License-Identifier: GPL-2.0
/*
 * Priority-inheriting and robust futexes. The kernel would write thread ids to the
 * leader's memory alone, and at times of its own. So each variant changes its own word
 * here, with the leader's ids and with the turn, which makes that atomic. Sleeping and
 * waking are ordinary compared calls.
 *
 * No priority is inherited: threads that take turns do so in the order in which they ask.
 */

#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>
/* This one needs a mutex first. */
#include <linux/futex.h>

#include "mvx/call.h"
#include "mvx/calls/futex.h"
#include "mvx/signal.h"
#include "syscall/native.h"

enum { ARG_WORD, ARG_OPERATION, ARG_VALUE, ARG_DEADLINE, ARG_BITSET = 5 };

static long compared_futex(struct mvx_thread *thread, u32 operation, u32 value)
{
	struct sc_call *call = &thread->call;

	call->args[ARG_OPERATION] = operation;
	call->args[ARG_VALUE] = value;
	call->args[ARG_BITSET] = FUTEX_BITSET_MATCH_ANY;
	sc_select(call, call->nr);
	return mvx_compared_call(thread);
}

/* Returns 0, or the error that Linux gives before it looks at the word. */
static int check_arguments(const struct sc_call *call)
{
	u32 operation = call->args[ARG_OPERATION];

	if ((operation & FUTEX_CLOCK_REALTIME) && (operation & FUTEX_CMD_MASK) != FUTEX_LOCK_PI2)
		return -ENOSYS;
	return IS_ALIGNED(call->args[ARG_WORD], sizeof(u32)) ? 0 : -EINVAL;
}

/* Whoever could unlock a word that only this process can see is in the thread's stream. */
static bool can_own(struct mvx_thread *thread, u32 __user *word, pid_t tid)
{
	const struct mvx_thread *other;
	struct vm_area_struct *vma;
	unsigned long id;

	scoped_guard(rwsem_read, &current->mm->mmap_lock) {
		vma = vma_lookup(current->mm, untagged_addr((unsigned long)word));
		if (vma && mvx_is_shared(vma))
			return true;
	}

	guard(stream)(thread->stream);
	xa_for_each(&thread->stream->threads, id, other)
		if (other->tid == tid)
			return true;
	return false;
}

long mvx_lock_pi(struct mvx_thread *thread)
{
	u32 __user *word = u64_to_user_ptr(thread->call.args[ARG_WORD]);
	u32 operation = thread->call.args[ARG_OPERATION], command = operation & FUTEX_CMD_MASK;
	u32 wait = FUTEX_WAIT_BITSET | (operation & ~FUTEX_CMD_MASK) |
		   (command == FUTEX_LOCK_PI ? FUTEX_CLOCK_REALTIME : 0);
	long ret = check_arguments(&thread->call);
	u32 value;

	if (ret)
		return ret;
	for (bool waited = false; ; waited = true) {
		if (get_user(value, word))
			return -EFAULT;
		if ((value & FUTEX_TID_MASK) == thread->tid)
			return waited ? 0 : -EDEADLK;
		if (!(value & FUTEX_TID_MASK))
			return put_user(thread->tid | (value & FUTEX_OWNER_DIED), word);
		if (!can_own(thread, word, value & FUTEX_TID_MASK))
			return -ESRCH;
		if (command == FUTEX_TRYLOCK_PI)
			return -EAGAIN;
		if (mvx_signal_is_armed(thread))
			return -ERESTARTNOINTR;
		if (ret && ret != -EAGAIN)
			return ret;
		if (put_user(value | FUTEX_WAITERS, word))
			return -EFAULT;

		WRITE_ONCE(thread->pi_word, word);
		ret = compared_futex(thread, wait, value | FUTEX_WAITERS);
		WRITE_ONCE(thread->pi_word, NULL);
	}
}

/* The id of the waiter in this address space that follows @thread, in a circle; or 0. */
static pid_t next_owner(struct mvx_thread *thread, u32 __user *word)
{
	const struct mvx_thread *other, *next = NULL;
	unsigned long id;

	guard(stream)(thread->stream);
	xa_for_each(&thread->stream->threads, id, other) {
		if (READ_ONCE(other->pi_word) != word ||
		    other->process->views != thread->process->views)
			continue;
		if (!next || other->id - thread->id < next->id - thread->id)
			next = other;
	}
	return next ? next->tid : 0;
}

/* Every waiter is woken. Those that find the lock taken mark it and wait again. */
long mvx_unlock_pi(struct mvx_thread *thread)
{
	u32 __user *word = u64_to_user_ptr(thread->call.args[ARG_WORD]);
	u32 wake = FUTEX_WAKE | (thread->call.args[ARG_OPERATION] & FUTEX_PRIVATE_FLAG);
	long ret = check_arguments(&thread->call);
	pid_t next;
	u32 value;

	ret = ret ?: get_user(value, word);
	if (ret)
		return ret;
	if ((value & FUTEX_TID_MASK) != thread->tid)
		return -EPERM;
	next = next_owner(thread, word);
	if (put_user(next ? next | FUTEX_WAITERS : 0, word))
		return -EFAULT;
	ret = value & FUTEX_WAITERS ? compared_futex(thread, wake, INT_MAX) : 0;
	/* The call will be made again, once a handler has run. */
	if (ret == -ERESTARTNOINTR)
		put_user(value, word);
	return min(ret, 0L);
}

bool mvx_holds_robust_locks(void)
{
	struct robust_list_head __user *list = current->robust_list;
	struct robust_list __user *first;

	return list && !get_user(first, &list->list.next) && first != &list->list;
}

/* The lowest bit of a link says that the lock inherits priority. */
static struct robust_list __user *entry_of(struct robust_list __user *link)
{
	return (struct robust_list __user *)((unsigned long)link & ~1UL);
}

static void abandon_word(struct mvx_thread *thread, u32 __user *word)
{
	u32 value;

	if (get_user(value, word) || (value & FUTEX_TID_MASK) != thread->tid)
		return;
	put_user((value & FUTEX_WAITERS) | FUTEX_OWNER_DIED, word);
	if (thread->role->leads) {
		sc_futex_wake_all((uintptr_t)word, 0);
		sc_futex_wake_all((uintptr_t)word, FUTEX_PRIVATE_FLAG);
	}
}

static void abandon(struct mvx_thread *thread, struct robust_list __user *link, long offset)
{
	if (entry_of(link) && (!thread->role->leads || link != entry_of(link)))
		abandon_word(thread, (void __user *)entry_of(link) + offset);
}

/* The next word that a thread of the same address space waits for, after thread *@id. */
static u32 __user *next_awaited(struct mvx_thread *thread, unsigned long *id)
{
	const struct mvx_thread *other;

	guard(stream)(thread->stream);
	while ((other = xa_find_after(&thread->stream->threads, id, ULONG_MAX, XA_PRESENT)))
		if (other->process->views == thread->process->views && READ_ONCE(other->pi_word))
			return READ_ONCE(other->pi_word);
	return NULL;
}

/* A lock that inherits priority passes to a waiter when its owner exits, robust or not. */
void mvx_abandon_awaited_locks(struct mvx_thread *thread)
{
	unsigned long id = 0;
	u32 __user *word;

	while ((word = next_awaited(thread, &id)))
		abandon_word(thread, word);
}

/*
 * Current is about to leave its program, and still has its memory. The kernel marks the
 * robust locks that hold its own id, which a follower's do not. And it wakes no waiter
 * of one that inherits priority, since it expects to know them.
 */
void mvx_abandon_robust_locks(struct mvx_thread *thread)
{
	struct robust_list_head __user *list = current->robust_list;
	struct robust_list __user *link, *next;
	int left = ROBUST_LIST_LIMIT;
	struct robust_list_head head;

	if (!list || copy_from_user(&head, list, sizeof(head)))
		return;
	for (link = head.list.next; entry_of(link) != &list->list && left; link = next, left--) {
		if (get_user(next, &entry_of(link)->next))
			break;
		abandon(thread, link, head.futex_offset);
	}
	abandon(thread, head.list_op_pending, head.futex_offset);
	if (!thread->role->leads)
		current->robust_list = NULL;
}
