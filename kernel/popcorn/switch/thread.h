/* SPDX-License-Identifier: GPL-2.0 */
/* A thread on one of its two nodes. */
#ifndef _POPCORN_SWITCH_THREAD_H
#define _POPCORN_SWITCH_THREAD_H

#include <linux/hrtimer.h>
#include <linux/signal_types.h>

#include "core/task.h"
#include "switch/process.h"
#include "switch/switch.h"

/* How a shadow's tasks wait for home. */
#define SW_IDLE	(TASK_KILLABLE | TASK_NOLOAD | TASK_FREEZABLE)

/* The body of a message, kept for the thread that it is for. */
struct sw_mail {
	enum sw_type type;
	u32 len;
	u64 body[];
};

/**
 * struct sw_interruption - a forwarded call that a signal cut short
 * @result: its raw result, or 0 if there is no such call.
 * @nr: its number.
 * @has_mask: it had put @mask in place for its duration.
 * @mask: see @has_mask.
 */
struct sw_interruption {
	long result;
	int nr;
	bool has_mask;
	sigset_t mask;
};

/**
 * struct sw_thread - a thread at home, or its counterpart in the shadow
 * @group: its thread group.
 * @spare: the group that it gets if it turns out to be a new process.
 * @generation: of the group's settings, when it last took them over.
 * @unsettled: it could not take them over yet.
 * @has_execed: the settings are still those of the program before.
 * @process: the address space that it has joined, or NULL.
 * @origin: its parent's, until it has started.
 * @id: its name in @process.
 * @task: once it has joined.
 * @away: it is not at home. Changes under the process's lock.
 * @has_left: there is a counterpart.
 * @ended: in the shadow: the thread has exited at home.
 * @mail: a message that it has not read. Under the process's lock.
 * @want: at home: a page that its counterpart waits for. Under that lock.
 * @denial: in the shadow: home's answer to its last fault. Under that lock.
 * @ahead: the pages that it last asked for.
 * @thread_pointer: the same on both nodes.
 * @poll: the kernel's view of its poll page, or NULL.
 * @triggers: when it moves.
 * @watches: some function entries are to stop.
 * @knows_skip: the runtime has read a skip count since the triggers changed.
 * @timer: runs out when its stay does.
 * @deadline: that moment.
 * @due: the timer has run out.
 * @leaves: it is to be on the other node.
 * @for_input: it is away, or to go there, for one input.
 * @recalled: it must come home, whatever the triggers say.
 * @asked: at home: the shadow has been told of that.
 * @repeats: in the shadow: it has a call to make at home.
 * @stack: at home: the top of its native stack.
 * @call: at home: the forwarded call that it is making.
 * @call_nr: its number on this ISA.
 * @holds_signals: at home: no handler may run now.
 * @interruption: at home: see there.
 * @spawning: in a shadow's first task: the thread that it is making.
 *
 * What names no lock is the task's own, but for the flags that others set.
 */
struct sw_thread {
	struct sw_group *group;
	struct sw_group *spare;
	u32 generation;
	bool unsettled;
	bool has_execed;

	struct sw_process *process;
	struct sw_process *origin;
	u32 id;
	struct task_struct *task;
	bool away;
	bool has_left;
	bool ended;

	struct sw_mail *mail;
	struct sw_want want;
	struct sw_denial denial;
	struct sw_want ahead;

	unsigned long thread_pointer;
	struct popcorn_poll_page *poll;
	struct sw_triggers triggers;
	bool watches;
	bool knows_skip;
	struct hrtimer timer;
	ktime_t deadline;
	bool due;
	bool leaves;
	bool for_input;
	bool recalled;
	bool asked;
	bool repeats;

	unsigned long stack;
	struct sw_mail *call;
	int call_nr;
	bool holds_signals;
	struct sw_interruption interruption;

	struct sw_thread *spawning;
};

static inline struct sw_thread *sw_current(void)
{
	const struct task_state *state = task_state(current);

	return state ? state->switching : NULL;
}

/* thread.c */
struct sw_thread *sw_thread_new(struct sw_group *group);
void sw_thread_free(struct sw_thread *thread);
void sw_thread_leave(struct sw_thread *thread);
void sw_thread_settle(struct sw_thread *thread);
void sw_thread_set_away(struct sw_thread *thread, bool away);
int sw_thread_post(struct sw_thread *thread, enum sw_type type, const void *body, u32 len);
struct sw_mail *sw_thread_take_mail(struct sw_thread *thread);
void sw_thread_wake(struct sw_thread *thread);

/* poll.c */
int sw_poll_attach(struct sw_thread *thread, unsigned long thread_pointer);
void sw_poll_detach(struct sw_thread *thread);
void sw_poll_describe(struct sw_thread *thread);
void sw_poll_update(struct sw_thread *thread);
void sw_poll_raise(struct sw_thread *thread);

/* trigger.c */
void sw_trigger_init(struct sw_thread *thread);
void sw_begin_stay(struct sw_thread *thread);
void sw_end_stay(struct sw_thread *thread);
void sw_trigger_shuffle(struct sw_thread *thread);
void sw_trigger_input(struct sw_thread *thread);
long sw_trigger_wish(struct sw_thread *thread, int node);
bool sw_trigger_decide(struct sw_thread *thread, u64 where);

/* hooks.c */
extern const struct popcorn_task_ops sw_idle_ops, sw_home_ops;
long sw_run_call(struct pt_regs *regs, int nr, unsigned int fd, bool *is_input);

/* home.c */
long sw_depart(struct sw_thread *thread, struct pt_regs *regs, const unsigned long *args);
long sw_proxy(struct sw_thread *thread, struct pt_regs *regs, int nr, const unsigned long *args);
void sw_call_home(struct sw_process *process, bool interrupt);
int sw_gather(struct sw_process *process);

/* signal.c */
int sw_dequeue_signal(kernel_siginfo_t *info, enum pid_type *type);
void sw_notice_signals(void);
void sw_keep_interruption(struct sw_thread *thread, int nr, long result);
long sw_release_signals(struct sw_thread *thread, int nr);

/* mode.c */
int sw_exec(struct sw_thread *thread, struct linux_binprm *bprm);
void sw_finish_exec(struct sw_thread *thread);

/* away.c */
long sw_away_syscall(struct pt_regs *regs, int nr, bool compat);
void sw_await_arrival(struct sw_thread *thread, struct pt_regs *regs);

#endif /* _POPCORN_SWITCH_THREAD_H */
