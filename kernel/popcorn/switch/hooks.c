// SPDX-License-Identifier: GPL-2.0
/* The operations of a task at home. */

#include <linux/file.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/sched/signal.h>

#include "switch/arch.h"
#include "switch/page.h"

static struct popcorn_task *hook_dup(void)
{
	struct sw_thread *parent = sw_current(), *thread = sw_thread_new(parent->group);
	struct task_state *state = task_state_inherit();
	struct sw_process *origin = sw_process_of(current->mm);

	if (thread)
		thread->spare = sw_group_new();
	if (!state || !thread || !thread->spare) {
		sw_thread_free(thread);
		if (state)
			task_state_free(&state->hooks);
		return ERR_PTR(-ENOMEM);
	}
	thread->origin = origin ? sw_process_get(origin) : NULL;
	state->switching = thread;
	return &state->hooks;
}

static void hook_forked(struct task_struct *child)
{
	struct sw_thread *thread = task_state(child)->switching;

	/* The child was given its state from outside, and a group with it. */
	if (!thread->spare)
		return;
	if (!same_thread_group(child, current)) {
		sw_group_inherit(thread->spare, thread->group, child);
		task_lock(child);
		swap(thread->group, thread->spare);
		task_unlock(child);
	}
	sw_group_put(thread->spare);
	thread->spare = NULL;
}

/* Also runs whenever the group's settings have changed. */
static void hook_start(void)
{
	struct sw_thread *thread = sw_current();

	if (thread->away)
		WRITE_ONCE(thread->recalled, true);
	else
		sw_thread_settle(thread);
}

/* Make the parent see a plain exit or a crash, in place of the kill that ended the group. */
static void hook_exit(void)
{
	int code = READ_ONCE(sw_current()->group->exit_code);

	guard(spinlock_irq)(&rcu_dereference_protected(current->sighand, true)->siglock);
	if (!code || current->exit_code != SIGKILL)
		return;
	current->signal->group_exit_code = code;
	current->exit_code = code;
}

static void hook_free(struct popcorn_task *hooks)
{
	sw_thread_free(container_of(hooks, struct task_state, hooks)->switching);
	task_state_free(hooks);
}

/* An engine that the task has asked for does more than switching, so it takes the task over. */
static int hook_exec(struct linux_binprm *bprm)
{
	struct sw_thread *thread = sw_current();
	int err;

	if (!engine_is_pending())
		return sw_exec(thread, bprm);
	err = engine_start_pending(bprm);
	if (err)
		return err;
	task_lock(current);
	task_state(current)->switching = NULL;
	task_unlock(current);
	sw_thread_free(thread);
	return 0;
}

static bool is_socket(unsigned int number)
{
	CLASS(fd, fd)(number);

	return fd_file(fd) && sock_from_file(fd_file(fd));
}

static bool receives(int nr)
{
	return nr == __NR_read || nr == __NR_readv || nr == __NR_recvfrom ||
	       nr == __NR_recvmsg || nr == __NR_recvmmsg;
}

/* Run a call at home, for a thread that is there or away. */
long sw_run_call(struct pt_regs *regs, int nr, unsigned int fd, bool *is_input)
{
	struct sw_process *process = sw_process_of(current->mm);
	long ret;

	*is_input = false;
	if (process && sw_changes_layout(nr))
		return sw_layout_call(process, regs, nr);
	ret = popcorn_native_syscall(regs, nr);
	if (!process)
		return ret;

	if (ret > 0 && receives(nr) && is_socket(fd)) {
		*is_input = true;
		if (fd < SW_KNOWN_SOCKETS && !test_bit(fd, process->sockets))
			set_bit(fd, process->sockets);
	} else if (nr == __NR_close && fd < SW_KNOWN_SOCKETS) {
		clear_bit(fd, process->sockets);
	}
	return ret;
}

static long request(struct sw_thread *thread, struct pt_regs *regs, const unsigned long *args)
{
	if (!thread->poll)
		return -EINVAL;
	if (args[1] == POPCORN_REQUEST_DEPART)
		return sw_depart(thread, regs, args);
	return args[1] == POPCORN_REQUEST_WISH ? sw_trigger_wish(thread, args[2]) : -EINVAL;
}

static long hook_syscall(struct pt_regs *regs, int nr, bool compat)
{
	struct sw_thread *thread = sw_current();
	unsigned long args[SC_MAX_ARGS];
	bool is_input;
	long ret;

	if (compat)
		return -ENOSYS;
	syscall_get_arguments(current, regs, args);
	if (thread->away)
		return sw_proxy(thread, regs, nr, args);
	if (thread->holds_signals) {
		ret = sw_release_signals(thread, nr);
		if (ret)
			return ret;
	}
	if (sw_is_request(nr, args))
		return request(thread, regs, args);

	ret = sw_run_call(regs, nr, args[0], &is_input);
	/* An exec may have handed the task to MVX. */
	thread = sw_current();
	if (thread && thread->unsettled)
		sw_thread_settle(thread);
	if (is_input && thread->poll) {
		atomic64_inc(&thread->process->inputs);
		sw_trigger_input(thread);
	}
	return ret;
}

/* A core would have holes where the pages that are away should be. */
static bool hook_fatal_signal(int signr, const struct ksignal *ksig)
{
	struct sw_process *process = sw_process_of(current->mm);

	return !process || xa_empty(&process->pages);
}

/* For a task that only carries settings, and may be running any program. */
const struct popcorn_task_ops sw_idle_ops = {
	.owner = THIS_MODULE,
	.dup = hook_dup,
	.forked = hook_forked,
	.start = hook_start,
	.exit = hook_exit,
	.free = hook_free,
	.exec = hook_exec,
};

/* For a task whose address space has a pager. */
const struct popcorn_task_ops sw_home_ops = {
	.owner = THIS_MODULE,
	.dup = hook_dup,
	.forked = hook_forked,
	.start = hook_start,
	.exit = hook_exit,
	.free = hook_free,
	.exec = hook_exec,
	.syscall = hook_syscall,
	.dequeue_signal = sw_dequeue_signal,
	.fatal_signal = hook_fatal_signal,
};
