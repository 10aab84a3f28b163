// SPDX-License-Identifier: GPL-2.0
/* A thread's state: making it, keeping it in step with its group, and its mail. */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "switch/arch.h"
#include "switch/page.h"

struct sw_thread *sw_thread_new(struct sw_group *group)
{
	struct sw_thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);

	if (thread) {
		thread->group = sw_group_get(group);
		/* Not the group's, whichever that turns out to be. */
		thread->generation = U32_MAX;
		sw_trigger_init(thread);
	}
	return thread;
}

/* At home, with the process's lock held. */
void sw_thread_set_away(struct sw_thread *thread, bool away)
{
	struct sw_process *process = thread->process;
	u32 count = process->stats.threads_away;

	lockdep_assert_held(&process->lock);
	thread->away = away;
	thread->want.access = SW_NONE;
	WRITE_ONCE(process->stats.threads_away, away ? count + 1 : count - 1);
	if (away && !count)
		process->away_since = ktime_get_ns();
	else if (!away && count == 1)
		process->away_ns += ktime_get_ns() - process->away_since;
	if (!away && wq_has_sleeper(&process->wait))
		wake_up_all(&process->wait);
}

static void unregister(struct sw_thread *thread)
{
	struct sw_process *process = thread->process;
	struct sw_page *page;

	guard(mutex)(&process->lock);
	xa_erase(&process->threads, thread->id);
	list_for_each_entry(page, &process->travellers, node)
		if (page->thread == thread->id)
			page->thread = 0;
	if (process->is_shadow)
		return;
	if (thread->away)
		sw_thread_set_away(thread, false);
	if (thread->has_left)
		sw_send(process, SW_MSG_END, thread->id, NULL, 0);
}

/* The thread is done with its address space. */
void sw_thread_leave(struct sw_thread *thread)
{
	if (thread->process && thread->id)
		unregister(thread);
	sw_poll_detach(thread);
	sw_process_put(thread->process);
	thread->process = NULL;
	thread->id = 0;
	thread->has_left = false;
	kvfree(thread->mail);
	kvfree(thread->call);
	thread->mail = NULL;
	thread->call = NULL;
}

void sw_thread_free(struct sw_thread *thread)
{
	if (!thread)
		return;
	sw_thread_leave(thread);
	sw_process_put(thread->origin);
	sw_group_put(thread->spare);
	sw_group_put(thread->group);
	kfree(thread);
}

static int join(struct sw_thread *thread, struct sw_process *process)
{
	int err;

	guard(mutex)(&process->lock);
	thread->task = current;
	err = xa_alloc_cyclic(&process->threads, &thread->id, thread, xa_limit_32b,
			      &process->next_thread, GFP_KERNEL_ACCOUNT);
	if (err < 0)
		return err;
	thread->process = sw_process_get(process);
	return 0;
}

/* The child of a fork gets a shadow of its own when it first leaves. */
static struct sw_process *inherit_process(struct sw_thread *thread)
{
	struct sw_process *process;

	if (!thread->origin)
		return ERR_PTR(-ENOEXEC);
	process = sw_process_obtain(thread->group, thread->origin->image, current->mm);
	if (!IS_ERR(process)) {
		sw_process_set_on(process, true);
		sw_review_mappings(process);
	}
	return process;
}

static int take_part(struct sw_thread *thread)
{
	struct sw_process *process = sw_process_of(current->mm) ?: inherit_process(thread);
	bool is_new = !thread->poll;
	int err;

	if (IS_ERR(process))
		return PTR_ERR(process);
	/* A vfork child is about to exec, and stays home until then. */
	if (process->group != thread->group)
		return 0;
	err = thread->process ? 0 : join(thread, process);
	if (!err && is_new)
		err = sw_poll_attach(thread, sw_thread_pointer());
	if (err)
		return err;
	sw_poll_describe(thread);
	sw_begin_stay(thread);
	if (is_new)
		sw_trigger_shuffle(thread);
	return 0;
}

/* Take over the group's settings. Current is at home, and holds no lock. */
void sw_thread_settle(struct sw_thread *thread)
{
	struct sw_group *group = thread->group;
	u32 generation;
	int err = 0;
	bool on;

	if (thread->process && thread->process->mm != current->mm)
		sw_thread_leave(thread);
	if (thread->has_execed)
		sw_finish_exec(thread);
	scoped_guard(spinlock, &group->lock) {
		on = group->settings.on;
		generation = group->generation;
		thread->triggers = group->settings.triggers;
	}

	if (on) {
		err = take_part(thread);
	} else {
		/* A forked child has a copy of what its parent's page said. */
		if (thread->origin && !sw_process_of(current->mm))
			sw_poll_attach(thread, sw_thread_pointer());
		sw_poll_detach(thread);
	}
	/* A program that is still starting has no poll page yet. */
	thread->unsettled = err == -EFAULT;
	if (err && err != -EFAULT && !fatal_signal_pending(current))
		sw_group_lose(group, -1, "a thread could not start switching (%pe)", ERR_PTR(err));

	sw_process_put(thread->origin);
	thread->origin = NULL;
	WRITE_ONCE(task_popcorn(current)->ops,
		   sw_process_of(current->mm) ? &sw_home_ops : &sw_idle_ops);
	/* Pairs with is_accounted_for(). */
	smp_store_release(&thread->generation, generation);
}

void sw_thread_wake(struct sw_thread *thread)
{
	lockdep_assert_held(&thread->process->lock);
	if (thread->task)
		wake_up_process(thread->task);
}

/* The two sides of a thread take turns, so one message is all that can wait. */
int sw_thread_post(struct sw_thread *thread, enum sw_type type, const void *body, u32 len)
{
	struct sw_mail *mail;

	if (thread->mail)
		return -EPROTO;
	mail = kvmalloc(sizeof(*mail) + len, GFP_KERNEL);
	if (!mail)
		return -ENOMEM;
	mail->type = type;
	mail->len = len;
	memcpy(mail->body, body, len);
	/* Pairs with sw_thread_take_mail(). */
	smp_store_release(&thread->mail, mail);
	sw_thread_wake(thread);
	return 0;
}

struct sw_mail *sw_thread_take_mail(struct sw_thread *thread)
{
	return xchg(&thread->mail, NULL);
}
