/* SPDX-License-Identifier: GPL-2.0 */
/* A variant's threads and processes. An exec makes a new one of each. */
#ifndef _POPCORN_MVX_THREAD_H
#define _POPCORN_MVX_THREAD_H

#include <linux/refcount.h>
#include <linux/wait.h>

#include "core/task.h"
#include "mvx/leader/plan.h"
#include "mvx/mvx.h"
#include "mvx/wire.h"
#include "syscall/call.h"

/**
 * struct mvx_process - what the threads of a process share; the turn covers it
 * @users: its threads.
 * @jar: its cookies.
 * @policy: on a leader; written from /proc at any time.
 * @pid: the leader's.
 * @loader_start: where the dynamic loader's code begins.
 * @loader_end: where it ends.
 * @loading: the program has made no compared call yet.
 * @first: it is the program that the session was started for.
 * @jailed: the leader has changed its root.
 * @ending: on a follower, its death is expected.
 * @replaced: on a follower, one of its threads has got through an exec.
 * @clock: what the coarse clock reads, or 0 before the first RESULT; see clock.c.
 * @clock_readings: how often it has been read since it was set.
 * @last_time: on a follower, the last readings of two clocks, by id; see drift.c.
 * @seeks_plugins: on a follower; see directory.c.
 * @nr_numbered: how many pairs have gone into @numbered.
 * @numbered: on a follower, digests of the last pairs of numbered names; see tempname.c.
 * @calls: how many were compared.
 * @waits: how many of those waited for the follower.
 * @held: how many went ahead with their effect held.
 * @counts: more of the kind.
 */
struct mvx_process {
	refcount_t users;
	struct sc_jar *jar;
	enum mvx_policy policy;
	pid_t pid;
	unsigned long loader_start;
	unsigned long loader_end;
	bool loading;
	bool first;
	bool jailed;
	bool ending;
	bool replaced;
	u64 clock;
	unsigned int clock_readings;
	struct timespec64 last_time[CLOCK_MONOTONIC + 1];
	bool seeks_plugins;
	unsigned int nr_numbered;
	u64 numbered[MVX_MAX_NUMBERED_NAMES];
	u64 calls;
	u64 waits;
	u64 held;
	struct mvx_counts counts;
};

enum mvx_signal_state {
	MVX_SIGNAL_NONE,
	MVX_SIGNAL_TAKEN,	/* off the kernel's queue */
	MVX_SIGNAL_ARMED,	/* recorded; the thread gets it as it returns */
};

struct mvx_query {
	struct mvx_record *call;
	struct mvx_record *result;
};

struct mvx_past_call {
	const char *name;
	int fd;
	long ret;
};

/**
 * struct mvx_thread - one thread of a variant
 * @session: its tree.
 * @stream: its records.
 * @process: its process.
 * @id: the same in both variants.
 * @tid: the leader's.
 * @identity: the leader's.
 * @task: set while it is in the stream, under the stream's lock.
 * @founder: it was the stream's first thread.
 * @wait: where it waits for its turn, or for its next record.
 * @turn_node: its place in the leader's queue for the turn.
 * @queued_at: when it took that place.
 * @in_call: it is in the module's system call hook.
 * @ending: on a follower, its exit is expected.
 * @skips_result: on a follower, its next RESULT is of no use to it.
 * @may_borrow: on a follower, it waits in a call that a lent turn could end.
 * @spin_reported: it has been reported for running without calls.
 * @deferred: a signal with a handler may be pending, unnoticed by the kernel.
 * @signal_state: of @signal.
 * @signal: the next to be handled.
 * @left_pending: the signals that get_signal() last had to leave pending.
 * @child: the thread that its clone() is making.
 * @set_tid: where a new thread is to find its id.
 * @successor: what it becomes once its exec is complete.
 * @image: for a successor, what the leader's exec was.
 * @private_files: see loader.c.
 * @nr_passed: how many @passed.
 * @next_passed: the place in @passed after the last match.
 * @passed: on a follower, oldest first; see reorder.c.
 * @nr_past: how many calls have gone into @past.
 * @past: on a follower, its last calls.
 * @epoll_fd: on a leader, the epoll set that it last used.
 * @bounce: on a leader, a buffer for sendfile(), or NULL.
 * @window: for its calls.
 * @call: the one that it is making.
 * @plan: on a leader, for that call. Not on the stack, since a thread can exit
 *	  from the middle of a call.
 *
 * Only the thread itself touches what has no other rule.
 */
struct mvx_thread {
	struct mvx_session *session;
	struct mvx_stream *stream;
	struct mvx_process *process;
	u32 id;
	pid_t tid;
	struct mvx_identity identity;
	struct task_struct *task;
	bool founder;

	wait_queue_head_t wait;
	struct list_head turn_node;
	unsigned long queued_at;
	bool in_call;
	bool ending;
	bool skips_result;
	bool may_borrow;
	bool spin_reported;

	bool deferred;
	enum mvx_signal_state signal_state;
	kernel_siginfo_t signal;
	unsigned long left_pending;

	struct mvx_thread *child;
	int __user *set_tid;
	struct mvx_thread *successor;
	struct mvx_exec image;

	struct file *private_files[MVX_MAX_PRIVATE_FILES];
	unsigned int nr_passed;
	unsigned int next_passed;
	struct mvx_query passed[MVX_MAX_PASSED];
	unsigned int nr_past;
	struct mvx_past_call past[MVX_HISTORY];

	int epoll_fd;
	void *bounce;
	struct sc_window window;
	struct sc_call call;
	struct mvx_plan plan;
};

extern const struct popcorn_task_ops mvx_task_ops;

static inline struct mvx_thread *mvx_current(void)
{
	return task_state(current)->thread;
}

struct mvx_process *mvx_process_new(const struct mvx_process *parent);
struct mvx_process *mvx_process_fork(const struct mvx_process *parent);

static inline struct mvx_process *mvx_process_get(struct mvx_process *process)
{
	refcount_inc(&process->users);
	return process;
}

struct mvx_thread *mvx_thread_new(struct mvx_stream *stream,
				  struct mvx_process *process, u32 id);
void mvx_thread_free(struct mvx_thread *thread);
void mvx_thread_install(struct mvx_thread *thread);
int mvx_out_of_memory(struct mvx_thread *thread);

/* status.c */
void mvx_count_wait(struct mvx_counts *counts, u32 id);

#endif /* _POPCORN_MVX_THREAD_H */
