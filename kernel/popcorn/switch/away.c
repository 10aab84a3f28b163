// SPDX-License-Identifier: GPL-2.0
/* A thread in the shadow. None of its calls acts on this node. */

#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/time.h>
#include <linux/uaccess.h>

#include "switch/arch.h"
#include "switch/marshal.h"
#include "switch/page.h"
#include "syscall/call.h"

/* NULL if the process is being killed, or the thread has exited at home. */
static struct sw_mail *await(struct sw_thread *thread, enum sw_type type)
{
	struct sw_mail *mail;

	for (;;) {
		set_current_state(SW_IDLE);
		mail = sw_thread_take_mail(thread);
		if (mail || READ_ONCE(thread->ended) || fatal_signal_pending(current))
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);

	if (mail && mail->type == type)
		return mail;
	if (mail)
		sw_fail(thread->process, "a thread got a message out of turn");
	kvfree(mail);
	return NULL;
}

static void arrive(struct sw_thread *thread, struct pt_regs *regs,
		   const struct sw_arrival *arrival)
{
	struct sw_process *process = thread->process;
	bool is_new = !thread->poll;

	if (is_new && sw_poll_attach(thread, arrival->thread_pointer)) {
		sw_fail(process, "a thread arrived on node %d without its poll page",
			link_this_node());
		return;
	}
	if (is_new || memcmp(&thread->triggers, &arrival->triggers, sizeof(thread->triggers))) {
		thread->triggers = arrival->triggers;
		sw_poll_describe(thread);
	}
	bitmap_copy(process->sockets, arrival->sockets, SW_KNOWN_SOCKETS);
	current->sas_ss_sp = arrival->signal_stack;
	current->sas_ss_size = arrival->signal_stack_size;
	current->sas_ss_flags = 0;
	thread->for_input = arrival->for_input;
	sw_begin_stay(thread);
	sw_jump(regs, process->base + process->image->table.arrive, arrival->stack);
}

static void exit_if_ended(struct sw_thread *thread)
{
	static const u64 no_args[SC_MAX_ARGS];

	if (READ_ONCE(thread->ended))
		sc_native(__NR_exit, no_args);
}

void sw_await_arrival(struct sw_thread *thread, struct pt_regs *regs)
{
	struct sw_mail *mail = await(thread, SW_MSG_ARRIVE);

	if (mail)
		arrive(thread, regs, (struct sw_arrival *)mail->body);
	kvfree(mail);
	exit_if_ended(thread);
}

static long depart(struct sw_thread *thread, struct pt_regs *regs, u64 where)
{
	struct sw_return body = { .repeats = thread->repeats };
	struct sw_process *process = thread->process;

	if (!sw_trigger_decide(thread, where))
		return 0;
	sw_end_stay(thread);
	thread->repeats = false;
	sw_return_loans(process);
	sw_wait_for_room(process);

	if (mmap_read_lock_killable(process->mm))
		return -EINTR;
	scoped_guard(mutex, &process->lock) {
		if (process->link)
			sw_push_pages(thread);
		sw_send(process, SW_MSG_RETURN, thread->id, &body, sizeof(body));
	}
	mmap_read_unlock(process->mm);
	sw_await_arrival(thread, regs);
	return 0;
}

static long send_home(struct sw_thread *thread)
{
	thread->repeats = true;
	WRITE_ONCE(thread->recalled, true);
	sw_poll_update(thread);
	return -POPCORN_MAKE_AT_HOME;
}

static long forward(struct sw_thread *thread, const struct sc_row *row, int nr,
		    const unsigned long *args, bool movable)
{
	struct sw_process *process = thread->process;
	struct sw_mail *mail __free(kvfree) = NULL;
	struct sw_call *call __free(kvfree) = NULL;
	struct sw_result *result;
	size_t len;

	call = sw_pack_call(row, nr, args, &len);
	if (!call)
		return movable ? send_home(thread) : -ENOMEM;
	call->flags |= movable ? SW_CALL_MOVABLE : 0;
	/* The call may sleep, or tell another process to look at shared memory. */
	sw_return_loans(process);
	sw_wait_for_room(process);
	scoped_guard(mutex, &process->lock)
		sw_send(process, SW_MSG_CALL, thread->id, call, len);

	mail = await(thread, SW_MSG_RESULT);
	if (!mail)
		return -EINTR;
	result = (struct sw_result *)mail->body;
	if (sw_apply_result(call, args, result, mail->len)) {
		sw_fail(process, "the result of a forwarded call is malformed");
		return -EINTR;
	}

	if (result->flags & SW_RESULT_COME_HOME) {
		WRITE_ONCE(thread->recalled, true);
		sw_poll_update(thread);
	}
	if (result->flags & SW_RESULT_INPUT)
		sw_trigger_input(thread);
	return result->value == -POPCORN_MAKE_AT_HOME ? send_home(thread) : result->value;
}

/* It makes or replaces a thread, or has a structure that is not converted. */
static bool is_for_home_alone(const struct sc_row *row, int nr)
{
	if (nr == __NR_clone || nr == __NR_clone3 || nr == __NR_execve || nr == __NR_execveat ||
	    nr == __NR_openat2)
		return true;
	for (int i = 0; i < SC_MAX_ARGS; i++)
		if (row->args[i].kind == SC_SEMID_DS)
			return true;
	return false;
}

/* An input has been handled once the thread answers, waits, or takes another. */
static bool ends_input(struct sw_thread *thread, const struct sc_row *row, int nr,
		       unsigned int fd)
{
	if (!thread->for_input)
		return false;
	if ((row->flags & SC_SLEEPS) || nr == __NR_accept || nr == __NR_accept4)
		return true;
	return ((row->flags & SC_STREAM) || nr == __NR_sendfile) && fd < SW_KNOWN_SOCKETS &&
	       test_bit(fd, thread->process->sockets);
}

static const struct sc_row *row_of(int nr, const unsigned long *args)
{
	const struct sc_row *row = sc_row_by_number(nr);

	/* The runtime makes only calls that both ISAs have. */
	if (!row || row->respell)
		return NULL;
	if (row->commands)
		return sc_command_row(row, row->key((const u64 *)args)) ?: row;
	return row;
}

static long call_at_home(struct sw_thread *thread, int nr, const unsigned long *args)
{
	const u8 __user *flag = (const u8 __user *)thread->thread_pointer + POPCORN_MOVABLE_OFFSET;
	const struct sc_row *row = row_of(nr, args);
	u8 movable;

	if (get_user(movable, flag))
		movable = false;
	if (!row || is_for_home_alone(row, nr))
		return movable ? send_home(thread) : row ? -EAGAIN : -ENOSYS;
	/* A row that MVX refuses says nothing of its arguments. */
	if (movable && (READ_ONCE(thread->recalled) || row->class == SC_REFUSED ||
			nr == __NR_sigaltstack || ends_input(thread, row, nr, args[0])))
		return send_home(thread);
	return forward(thread, row, nr, args, movable);
}

static bool read_clock(struct sw_process *process, const unsigned long *args, long *ret)
{
	struct timespec64 time;

	if ((process->open->flags & SW_OPEN_OWN_CLOCKS) ||
	    !sw_clock_read(&process->clock, process->open->tick_ns, args[0], &time))
		return false;
	*ret = put_timespec64(&time, (struct __kernel_timespec __user *)args[1]);
	return true;
}

long sw_away_syscall(struct pt_regs *regs, int nr, bool compat)
{
	struct sw_thread *thread = sw_current();
	unsigned long args[SC_MAX_ARGS];
	long ret;

	if (compat || !thread->poll)
		return -ENOSYS;
	syscall_get_arguments(current, regs, args);
	if (sw_is_request(nr, args)) {
		if (args[1] == POPCORN_REQUEST_DEPART)
			return depart(thread, regs, args[2]);
		return args[1] == POPCORN_REQUEST_WISH ? sw_trigger_wish(thread, args[2]) : -EINVAL;
	}

	thread->repeats = false;
	if (nr == __NR_rt_sigreturn || nr == __NR_sched_yield)
		return popcorn_native_syscall(regs, nr);
	/* Only this node can tell whether the thread is on its signal stack. */
	if (nr == __NR_sigaltstack && on_sig_stack(user_stack_pointer(regs)))
		return popcorn_native_syscall(regs, nr);
	if (nr == __NR_clock_gettime && read_clock(thread->process, args, &ret))
		return ret;
	/* Home's barrier reaches only the threads that are there. */
	if (nr == __NR_membarrier)
		synchronize_rcu();
	ret = call_at_home(thread, nr, args);
	exit_if_ended(thread);
	return ret;
}
