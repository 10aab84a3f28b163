/* SPDX-License-Identifier: GPL-2.0 */
/* A variant's threads and processes. An exec makes a new one of each. */
#ifndef _POPCORN_MVX_THREAD_H
#define _POPCORN_MVX_THREAD_H

#include <linux/refcount.h>
#include <linux/wait.h>

#include "core/task.h"
#include "mvx/cookie/timer.h"
#include "mvx/memory/view.h"
#include "mvx/mvx.h"
#include "mvx/records/record.h"
#include "mvx/stream.h"
#include "mvx/tolerate/passed.h"
#include "syscall/call.h"

/**
 * struct mvx_process - what the threads of a process share; the turn covers it
 * @users: its threads.
 * @timers: their values.
 * @views: of the files that its address space maps.
 * @policy: on a leader; written from /proc at any time.
 * @pid: the leader's.
 * @loader_start: where the dynamic loader's code begins.
 * @loader_end: where it ends.
 * @heap_entry: in its auxiliary vector, until malloc() has answered there; see heap.c.
 * @heap: that answer, or 0.
 * @loading: the program has made no compared call yet, but for its loader's on descriptors 0 to 2.
 * @first: it is the program that the session was started for.
 * @jailed: the leader has changed its root.
 * @confined: the leader has a seccomp filter or Landlock rules.
 * @ending: on a follower, its death is expected.
 * @cut_short: on a leader, it has been killed, and gets no more time to reach a call.
 * @replaced: on a follower, one of its threads has got through an exec.
 * @last_after: on a follower, what its threads wait for once they are killed.
 * @clock: what the coarse clock reads, or 0 before the first RESULT; see clock.c.
 * @clock_readings: how often it has been read since it was set.
 * @last_time: on a follower, the last readings of the clocks, by id; see alone.c.
 * @lone_readings: how many it has made alone.
 * @passed: on a follower, the leader's queries that it has not made.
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
	struct mvx_timers timers;
	struct mvx_views *views;
	enum mvx_policy policy;
	pid_t pid;
	unsigned long loader_start;
	unsigned long loader_end;
	unsigned long __user *heap_entry;
	u8 heap;
	bool loading;
	bool first;
	bool jailed;
	bool confined;
	bool ending;
	bool cut_short;
	bool replaced;
	struct mvx_view_update last_after;
	u64 clock;
	unsigned int clock_readings;
	struct timespec64 last_time[CLOCK_BOOTTIME + 1];
	unsigned int lone_readings;
	struct mvx_passed passed;
	bool seeks_plugins;
	unsigned int nr_numbered;
	u64 numbered[MVX_MAX_NUMBERED_NAMES];
	u64 calls;
	u64 waits;
	u64 held;
	struct mvx_counts counts;
};

/**
 * struct mvx_log - where a thread's atomic accesses are ordered; see parallel.c
 * @area: its mapping, until the thread leaves the address space.
 * @file: keeps the pages until the thread is freed.
 * @shared: the module's view of them, or NULL. Set under the stream's lock.
 * @position: how many entries have been sent, or have arrived. The same lock covers it.
 */
struct mvx_log {
	struct sc_area area;
	struct file *file;
	struct popcorn_log *shared;
	u32 position;
};

enum mvx_signal_state {
	MVX_SIGNAL_NONE,
	MVX_SIGNAL_TAKEN,	/* off the kernel's queue */
	MVX_SIGNAL_ARMED,	/* recorded; the thread gets it as it returns */
};

/**
 * struct mvx_thread - one thread of a variant
 * @role: its session's.
 * @session: its tree.
 * @stream: its records.
 * @process: its process.
 * @id: the same in both variants.
 * @tid: the leader's.
 * @identity: the leader's.
 * @task: set while it is in the stream, under the stream's lock.
 * @founder: it was the stream's first thread.
 * @shares_memory: it was made in its parent's address space.
 * @wait: where it waits for its turn, or for its next record.
 * @started: it has run in user mode, or is about to.
 * @entries: counts its system calls, local ones too.
 * @stretch: counts its RESULT records.
 * @cpu_at_call: its CPU time when it last made a compared call.
 * @sampler: see idle.c; or NULL.
 * @held_up: on a follower, it waits for bytes from the leader or for another stream.
 * @hides_exit: a tracer that attached during its last call is not to see that end.
 * @in_call: it is in the module's system call hook.
 * @inside: it runs in parallel, and is between mvx_enter() and mvx_leave().
 * @keeps_turn: it is not to give that up before its next call.
 * @ending: on a follower, its exit is expected.
 * @leaving: it is marking its locks as abandoned, or has.
 * @deferred: a signal with a handler may be pending, unnoticed by the kernel.
 * @handled: it has just been given one, and may have more to take.
 * @signal_state: of @signal.
 * @signal: the next to be handled.
 * @left_pending: the signals that get_signal() last had to leave pending.
 * @pi_word: the priority-inheriting futex that it waits for, or NULL.
 * @child: the thread that its clone() is making.
 * @set_tid: where a new thread is to find its id.
 * @successor: what it becomes once its exec is complete.
 * @image: for a successor, what the leader's exec was.
 * @exec_name: on a follower, the name that the leader's exec was given.
 * @private_files: see loader.c.
 * @log: see above.
 * @window: for its calls.
 * @call: the one that it is making.
 *
 * Only the thread itself touches what has no other rule.
 */
struct mvx_thread {
	const struct mvx_role *role;
	struct mvx_session *session;
	struct mvx_stream *stream;
	struct mvx_process *process;
	u32 id;
	pid_t tid;
	struct mvx_identity identity;
	struct task_struct *task;
	bool founder;
	bool shares_memory;

	wait_queue_head_t wait;
	bool started;
	unsigned int entries;
	u64 stretch;
	u64 cpu_at_call;
	struct mvx_sampler *sampler;
	bool held_up;
	bool hides_exit;
	bool in_call;
	bool inside;
	bool keeps_turn;
	bool ending;
	bool leaving;
	bool deferred;
	bool handled;
	enum mvx_signal_state signal_state;
	kernel_siginfo_t signal;
	unsigned long left_pending;

	u32 __user *pi_word;
	struct mvx_thread *child;
	int __user *set_tid;
	struct mvx_thread *successor;
	struct mvx_exec image;

	char *exec_name;
	struct file *private_files[MVX_MAX_PRIVATE_FILES];

	struct mvx_log log;
	struct sc_window window;
	struct sc_call call;
};

static inline struct mvx_thread *mvx_current(void)
{
	return task_state(current)->thread;
}

static inline struct mvx_shared *shared_of(const struct mvx_thread *thread)
{
	return &thread->process->views->shared;
}

/* For a RESULT that the leader writes, or that a follower consumes. */
static inline void mvx_begin_stretch(struct mvx_thread *thread, u64 clock)
{
	thread->stretch++;
	thread->process->clock_readings = 0;
	thread->process->clock = clock;
}

/* In nanoseconds, as of the scheduler's last tick. The thread is in its stream. */
static inline u64 mvx_cpu_time(const struct mvx_thread *thread)
{
	return READ_ONCE(thread->task->se.sum_exec_runtime);
}

static inline u64 mvx_cpu_since_call(const struct mvx_thread *thread)
{
	return mvx_cpu_time(thread) - READ_ONCE(thread->cpu_at_call);
}

struct mvx_process *mvx_process_new(const struct mvx_process *parent);
struct mvx_process *mvx_process_fork(const struct mvx_process *parent, bool shares_memory);

static inline struct mvx_process *mvx_process_get(struct mvx_process *process)
{
	refcount_inc(&process->users);
	return process;
}

struct mvx_thread *mvx_thread_new(struct mvx_stream *stream,
				  struct mvx_process *process, u32 id);
void mvx_thread_unmap(struct mvx_thread *thread);
void mvx_thread_free(struct mvx_thread *thread);
void mvx_thread_install(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_THREAD_H */
