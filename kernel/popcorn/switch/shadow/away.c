// SPDX-License-Identifier: GPL-2.0
/* Arriving, forwarding calls and going back. None of a thread's calls acts on this node. */

#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/time.h>
#include <linux/uaccess.h>

#include "switch/arch.h"
#include "switch/message.h"
#include "switch/pages/fault.h"
#include "switch/pages/give.h"
#include "switch/pairing.h"
#include "switch/shadow/away.h"
#include "switch/shadow/forward.h"
#include "switch/shadow/grant.h"
#include "switch/shadow/serve.h"

static void arrive(struct sw_shadow_thread *thread, struct pt_regs *regs,
		   const struct sw_arrival *arrival)
{
	struct sw_process *process = thread->base.process;
	struct sw_trigger *trigger = &thread->base.trigger;
	bool is_new = !trigger->poll;

	/*
	 * This fetches home's page like any other, for reading. So home goes on
	 * deciding what is mapped there, and the process cannot write to it.
	 */
	if (is_new && sw_thread_pin_poll(&thread->base, arrival->thread_pointer, 0)) {
		sw_fail(process, "a thread arrived on node %d without its poll page",
			link_this_node());
		return;
	}
	if (is_new || memcmp(&trigger->rules, &arrival->triggers, sizeof(trigger->rules))) {
		trigger->rules = arrival->triggers;
		sw_thread_describe(&thread->base);
	}
	bitmap_copy(process->sockets, arrival->sockets, SW_KNOWN_SOCKETS);
	current->sas_ss_sp = arrival->signal_stack;
	current->sas_ss_size = arrival->signal_stack_size;
	current->sas_ss_flags = 0;
	trigger->purpose = arrival->purpose;
	WRITE_ONCE(thread->takes_signals, false);
	sw_map_arrivals(process);
	sw_begin_stay(trigger);
	sw_jump(regs, process->base + process->image->table.arrive, arrival->stack);
}

static void exit_if_ended(struct sw_shadow_thread *thread)
{
	if (READ_ONCE(thread->ended))
		sc_exit_thread();
}

void sw_await_arrival(struct sw_shadow_thread *thread, struct pt_regs *regs)
{
	struct sw_mail *mail = sw_await(thread, SW_MSG_ARRIVE);

	if (mail)
		arrive(thread, regs, (struct sw_arrival *)mail->body);
	if (!mail || mail->len == sizeof(struct sw_arrival))
		sw_thread_put_mail(&thread->base, mail);
	else if (!sw_take_grant(thread, mail, sizeof(struct sw_arrival)))
		sw_fail(thread->base.process, "a thread arrived with a malformed grant");
	exit_if_ended(thread);
}

static long depart(struct sw_shadow_thread *thread, struct pt_regs *regs, u64 where)
{
	struct sw_return body = { .repeats = thread->repeats };
	struct sw_process *process = thread->base.process;

	if (!sw_trigger_decide(&thread->base.trigger, where))
		return 0;
	sw_end_stay(&thread->base.trigger);
	thread->repeats = false;
	sw_end_grant(thread);
	sw_return_shared(process);
	sw_wait_for_room(process);

	if (mmap_read_lock_killable(process->mm))
		return -EINTR;
	scoped_guard(mutex, &process->lock) {
		if (process->link)
			sw_push_pages(&thread->base);
		sw_send(process, SW_MSG_RETURN, thread->base.id, &body, sizeof(body));
	}
	mmap_read_unlock(process->mm);
	sw_await_arrival(thread, regs);
	return 0;
}

/* It makes or replaces a thread, or has a structure that is not converted. */
static bool is_for_home_alone(const struct sc_row *row)
{
	if (row->action == SC_DO_CLONE || row->action == SC_DO_EXEC)
		return true;
	for (int i = 0; i < SC_MAX_ARGS; i++)
		if (row->args[i].kind == SC_SEMID_DS || row->args[i].kind == SC_OPEN_HOW)
			return true;
	return false;
}

/*
 * An input has been handled once the thread answers, waits, or takes another. A round ends at the
 * next wait for descriptors, which the thread makes from here, as the next may be away too.
 */
static bool ends_purpose(struct sw_shadow_thread *thread, const struct sc_row *row, unsigned int fd)
{
	enum sw_purpose purpose = thread->base.trigger.purpose;

	if (purpose != SW_FOR_INPUT)
		return purpose && (row->flags & (SC_SLEEPS | SC_POLLS)) == SC_SLEEPS;
	if ((row->flags & SC_SLEEPS) || row->action == SC_DO_ACCEPT)
		return true;
	return ((row->flags & SC_STREAM) || row->action == SC_DO_SENDFILE) &&
	       fd < SW_KNOWN_SOCKETS && test_bit(fd, thread->base.process->sockets);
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

static long call_at_home(struct sw_shadow_thread *thread, const struct sc_row *row, int nr,
			 const unsigned long *args)
{
	const u8 __user *flag = (const u8 __user *)thread->base.thread_pointer +
				POPCORN_MOVABLE_OFFSET;
	bool movable;
	long ret;
	u8 how;

	if (get_user(how, flag))
		how = 0;
	movable = how == POPCORN_MOVABLE;
	if (!row || is_for_home_alone(row))
		return movable ? sw_send_home(thread) : row ? -EAGAIN : -ENOSYS;
	/* A row that MVX refuses says nothing of its arguments. */
	if (movable && (READ_ONCE(thread->base.trigger.forced) || row->class == SC_REFUSED ||
			row->action == SC_DO_ALTSTACK || ends_purpose(thread, row, args[0])))
		return sw_send_home(thread);
	if (sw_use_grant(thread, row, args, &ret))
		return ret;
	return sw_forward(thread, row, nr, args,
			  movable ? SW_CALL_MOVABLE :
			  how == POPCORN_TAKES_SIGNALS ? SW_CALL_TAKES_SIGNALS : 0);
}

static bool read_clock(struct sw_process *process, const unsigned long *args, long *ret)
{
	struct sw_shadow *shadow = sw_shadow(process);
	struct timespec64 time;

	if ((shadow->open->flags & SW_OPEN_OWN_CLOCKS) ||
	    !sw_clock_read(&shadow->clock, shadow->open->tick_ns, args[0], &time))
		return false;
	*ret = put_timespec64(&time, (struct __kernel_timespec __user *)args[1]);
	return true;
}

long sw_away_syscall(struct pt_regs *regs, int nr, bool compat)
{
	struct sw_shadow_thread *thread = sw_shadow_current();
	unsigned long args[SC_MAX_ARGS];
	const struct sc_row *row;
	enum sc_action action;
	long ret;

	if (compat || !thread->base.trigger.poll)
		return -ENOSYS;
	syscall_get_arguments(current, regs, args);
	if (sw_is_request(nr, args)) {
		if (args[1] == POPCORN_REQUEST_DEPART)
			return depart(thread, regs, args[2]);
		if (args[1] == POPCORN_REQUEST_WISH)
			return sw_thread_wish(&thread->base, args[2]);
		if (args[1] == POPCORN_REQUEST_SIGNAL)
			return sw_fetch_signal(thread, args[2], args[3]);
		return -EINVAL;
	}

	thread->repeats = false;
	row = row_of(nr, args);
	action = row ? row->action : SC_ORDINARY;
	if (action == SC_DO_SIGRETURN || action == SC_DO_YIELD || action == SC_DO_PROBE_RETURN)
		return popcorn_native_syscall(regs, nr);
	/* Only this node can tell whether the thread is on its signal stack. */
	if (action == SC_DO_ALTSTACK && on_sig_stack(user_stack_pointer(regs)))
		return popcorn_native_syscall(regs, nr);
	if (action == SC_DO_READ_CLOCK && read_clock(thread->base.process, args, &ret))
		return ret;
	/* Home's barrier reaches only the threads that are there. */
	if (action == SC_DO_BARRIER)
		kick_all_cpus_sync();
	ret = call_at_home(thread, row, nr, args);
	exit_if_ended(thread);
	return ret;
}
