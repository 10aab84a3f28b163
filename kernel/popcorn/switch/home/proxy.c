// SPDX-License-Identifier: GPL-2.0
/*
 * The home task of a thread that is away. It keeps the thread's id, credentials,
 * signals and descriptors, gives it pages, and makes its calls.
 *
 * It makes them from user mode, at one instruction of the runtime and with
 * registers that are set here. So they pass seccomp, audit and tracers as always.
 */

#include <linux/file.h>
#include <linux/mm.h>
#include <linux/net.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "switch/arch.h"
#include "switch/home/connect.h"
#include "switch/home/layout.h"
#include "switch/home/proxy.h"
#include "switch/home/serve.h"
#include "switch/home/signal.h"
#include "switch/home/thread.h"
#include "switch/marshal.h"
#include "switch/message.h"
#include "switch/pages/give.h"
#include "switch/pairing.h"
#include "syscall/call.h"

static bool is_socket(unsigned int number)
{
	CLASS(fd, fd)(number);

	return fd_file(fd) && sock_from_file(fd_file(fd));
}

static bool receives(const struct sc_row *row)
{
	return row->class == SC_INPUT &&
	       ((row->flags & SC_STREAM) || row->action == SC_DO_MANY_MESSAGES);
}

/* Run a call at home, for a thread that is there or away. */
long sw_run_call(struct pt_regs *regs, int nr, unsigned int fd, bool *is_input)
{
	struct sw_process *process = sw_process_of(current->mm);
	const struct sc_row *row = sc_row_by_number(nr);
	long ret;

	*is_input = false;
	if (process && row && (row->flags & SC_REMAPS))
		return sw_layout_call(process, regs, row);
	ret = popcorn_native_syscall(regs, nr);
	if (!process || !row)
		return ret;

	if (ret > 0 && receives(row) && is_socket(fd)) {
		*is_input = true;
		if (fd < SW_KNOWN_SOCKETS && !test_bit(fd, process->sockets))
			set_bit(fd, process->sockets);
	} else if (row->action == SC_DO_CLOSE && fd < SW_KNOWN_SOCKETS) {
		clear_bit(fd, process->sockets);
	}
	return ret;
}

static long make_call(struct sw_home_thread *thread, struct pt_regs *regs, int nr, const u64 *args)
{
	struct sw_process *process = thread->base.process;

	sw_jump(regs, process->base + process->image->table.proxy,
		thread->stack - POPCORN_SCRATCH_SIZE);
	return sw_load_call(regs, nr, args);
}

static void answer(struct sw_home_thread *thread, long value, u64 flags)
{
	struct sw_process *process = thread->base.process;
	struct sw_result *result;
	size_t len;

	result = sw_pack_result((struct sw_call *)thread->call->body, value, &len);
	kvfree(thread->call);
	thread->call = NULL;
	if (!result) {
		sw_fail(process, "node %d ran out of memory", link_this_node());
		return;
	}

	sw_wait_for_room(process);
	thread->asked |= READ_ONCE(thread->recalled) || signal_pending(current);
	result->flags = flags | (thread->asked ? SW_RESULT_COME_HOME : 0);
	scoped_guard(mutex, &process->lock) {
		sw_home(process)->forwarded++;
		sw_send(process, SW_MSG_RESULT, thread->base.id, result, len);
	}
	kvfree(result);
}

static long come_home(struct sw_home_thread *thread, struct pt_regs *regs, bool repeats)
{
	struct sw_process *process = thread->base.process;

	scoped_guard(mutex, &process->lock) {
		sw_home_thread_set_away(thread, false);
		sw_home(process)->switches++;
	}
	sw_jump(regs, process->base + process->image->table.arrive, thread->stack);
	thread->base.trigger.for_input = false;
	if (thread->generation != READ_ONCE(thread->base.group->generation))
		thread->needs_settings = true;
	else
		sw_begin_stay(&thread->base.trigger);
	/* A handler that ran before the call could not interrupt it. */
	if (!repeats)
		sw_release_signals(thread, -1);
	return 0;
}

static void give_page(struct sw_home_thread *thread)
{
	struct sw_want want;

	scoped_guard(mutex, &thread->base.process->lock) {
		want = thread->want;
		thread->want.access = SW_NONE;
	}
	sw_home_serve(thread->base.process, thread->base.id, &want);
}

static void ask_to_come_home(struct sw_home_thread *thread)
{
	guard(mutex)(&thread->base.process->lock);
	thread->asked = true;
	sw_send(thread->base.process, SW_MSG_COME_HOME, thread->base.id, NULL, 0);
}

static bool must_ask(struct sw_home_thread *thread)
{
	return !thread->asked && (READ_ONCE(thread->recalled) || signal_pending(current));
}

static long park(struct sw_home_thread *thread, struct pt_regs *regs)
{
	static const u64 again[SC_MAX_ARGS] = { POPCORN_PRCTL, POPCORN_REQUEST_PARK };
	struct sw_mail *mail;
	struct sw_call *call;
	bool repeats;

	for (;;) {
		mail = sw_thread_take_mail(&thread->base);
		if (mail && mail->type == SW_MSG_RETURN) {
			repeats = ((struct sw_return *)mail->body)->repeats;
			kvfree(mail);
			return come_home(thread, regs, repeats);
		}
		if (mail) {
			thread->call = mail;
			call = (struct sw_call *)mail->body;
			thread->call_nr = sw_unpack_call(call, mail->len, thread->stack);
			if (thread->call_nr >= 0)
				return make_call(thread, regs, thread->call_nr, call->args);
			answer(thread, thread->call_nr, 0);
		}
		if (READ_ONCE(thread->want.access))
			give_page(thread);
		if (must_ask(thread))
			ask_to_come_home(thread);
		/* The way through user mode is where a task stops, freezes or dies. */
		if (signal_pending(current))
			return make_call(thread, regs, sc_prctl_number(), again);

		set_current_state(TASK_INTERRUPTIBLE);
		if (!READ_ONCE(thread->base.mail) && !READ_ONCE(thread->want.access) &&
		    !must_ask(thread))
			schedule();
		__set_current_state(TASK_RUNNING);
	}
}

/* The result goes to the runtime's instruction too, for a tracer or an audit record to see. */
static long run_forwarded(struct sw_home_thread *thread, struct pt_regs *regs)
{
	struct sw_call *call = (struct sw_call *)thread->call->body;
	bool is_input, movable = call->flags & SW_CALL_MOVABLE;
	long ret;

	/* A thread that is wanted at home must not go to sleep away. */
	if (movable && READ_ONCE(thread->recalled)) {
		sw_notice_signals();
		set_thread_flag(TIF_NOTIFY_SIGNAL);
	}
	ret = sw_run_call(regs, thread->call_nr, call->args[0], &is_input);
	if (sc_interrupted(ret) || ret == -EINTR) {
		if (!movable)
			return make_call(thread, regs, thread->call_nr, call->args);
		sw_keep_interruption(thread, thread->call_nr, ret);
		answer(thread, -POPCORN_MAKE_AT_HOME, 0);
		return -EINTR;
	}
	if (is_input)
		atomic64_inc(&sw_home(thread->base.process)->inputs);
	answer(thread, ret, is_input ? SW_RESULT_INPUT : 0);
	return ret;
}

/* The system call hook of a task whose thread is away. */
long sw_proxy(struct sw_home_thread *thread, struct pt_regs *regs, int nr,
	      const unsigned long *args)
{
	if (sw_is_request(nr, args) && args[1] == POPCORN_REQUEST_PARK) {
		/* If the call never got here, a filter or a tracer has answered it. */
		if (thread->call)
			answer(thread, args[2], 0);
		return park(thread, regs);
	}
	if (thread->call && nr == thread->call_nr)
		return run_forwarded(thread, regs);
	sw_fail(thread->base.process,
		"a thread ran at home while it was away; a tracer or a seccomp trap can cause that");
	return -EPERM;
}

static bool ensure_shadow(struct sw_process *process)
{
	struct sw_home *home = sw_home(process);
	int err;

	if (READ_ONCE(process->ready) && READ_ONCE(process->link))
		return true;
	if (READ_ONCE(home->stays_home) || mutex_lock_killable(&home->connecting))
		return false;
	err = READ_ONCE(process->group->settings.on) ? sw_connect(process) : -ECANCELED;
	if (err && err != -EINTR && err != -ECANCELED)
		sw_group_lose(process->group, process->peer, "%s", home->reason);
	mutex_unlock(&home->connecting);
	return !err;
}

static bool leave_locked(struct sw_home_thread *thread, struct sw_arrival *arrival)
{
	struct sw_process *process = thread->base.process;

	guard(mutex)(&process->lock);
	if (!process->link || !process->ready || sw_home(process)->stays_home ||
	    !READ_ONCE(thread->base.group->settings.on))
		return false;
	if (!process->base)
		process->base = sw_image_base(process->image, process->mm);
	arrival->base = process->base;

	thread->has_left = true;
	thread->holds_signals = true;
	thread->asked = false;
	WRITE_ONCE(thread->recalled,
		   thread->generation != READ_ONCE(thread->base.group->generation));
	sw_home_thread_set_away(thread, true);
	sw_home(process)->switches++;
	sw_push_pages(&thread->base);
	sw_send(process, SW_MSG_ARRIVE, thread->base.id, arrival, sizeof(*arrival));
	return true;
}

static bool leave(struct sw_home_thread *thread, unsigned long away_stack)
{
	struct sw_process *process = thread->base.process;
	struct sw_arrival arrival = {
		.thread_pointer = thread->base.thread_pointer,
		.stack = away_stack,
		.signal_stack = current->sas_ss_sp,
		.signal_stack_size = current->sas_ss_size,
		.for_input = thread->base.trigger.for_input,
		.triggers = thread->base.trigger.rules,
	};
	bool left = false;

	bitmap_copy(arrival.sockets, process->sockets, SW_KNOWN_SOCKETS);
	sw_wait_for_room(process);
	if (down_read_killable(&sw_home(process)->layout))
		return false;
	if (!mmap_read_lock_killable(process->mm)) {
		left = leave_locked(thread, &arrival);
		mmap_read_unlock(process->mm);
	}
	up_read(&sw_home(process)->layout);
	return left;
}

/* POPCORN_REQUEST_DEPART at home. */
long sw_depart(struct sw_home_thread *thread, struct pt_regs *regs, const unsigned long *args)
{
	if (!sw_trigger_decide(&thread->base.trigger, args[2]))
		return 0;
	thread->stack = args[3];
	if (!ensure_shadow(thread->base.process) || !leave(thread, args[4])) {
		sw_begin_stay(&thread->base.trigger);
		return 0;
	}
	sw_end_stay(&thread->base.trigger);
	return park(thread, regs);
}
