/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a process and of its threads on the node where it started. */
#ifndef _POPCORN_SWITCH_HOME_HOME_H
#define _POPCORN_SWITCH_HOME_HOME_H

#include <linux/rwsem.h>
#include <linux/signal_types.h>

#include "switch/thread.h"

/**
 * struct sw_home - home's half of an address space
 * @process: the common part. Its lock covers all from @reason on.
 * @connecting: held while a shadow is made or ended.
 * @layout: held for writing while mappings change, and for reading while pages leave.
 * @inputs: see &struct switch_status.
 * @remote_inputs: the same.
 * @reason: why there is no link any more.
 * @next_thread: for their ids.
 * @nr_records: counts the messages that have brought pages.
 * @has_sent_copies: the shadow may have copies of shared pages that no list here has.
 * @forgetting: a FORGET has no answer yet.
 * @has_shared_files: an mprotect() could make the process stay home.
 * @stays_home: a mapping cannot be shared with the shadow, so no thread may leave.
 * @threads_away: see &struct switch_status.
 * @switches: the same.
 * @forwarded: the same.
 * @on_ns: the time spent switching, less the present stretch.
 * @on_since: when that stretch began, or 0.
 * @away_ns: the same for the time with a thread away.
 * @away_since: see @away_ns.
 */
struct sw_home {
	struct sw_process process;
	struct mutex connecting;	/* see above */
	struct rw_semaphore layout;
	atomic64_t inputs;
	atomic64_t remote_inputs;

	char reason[POPCORN_REASON_SIZE];
	u32 next_thread;
	u64 nr_records;
	bool has_sent_copies;
	bool forgetting;
	bool has_shared_files;
	bool stays_home;

	u32 threads_away;
	u64 switches;
	u64 forwarded;
	u64 on_ns;
	u64 on_since;
	u64 away_ns;
	u64 away_since;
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
 * struct sw_home_thread - a thread at home, or the task that stands in while it is away
 * @base: the common part.
 * @spare: the group that it gets if it turns out to be a new process.
 * @origin: its parent's address space, until it has started.
 * @generation: of the group's settings, when it last took them over.
 * @needs_settings: it is to take them over after its present or next call.
 * @has_execed: the settings are still those of the program before.
 * @away: it is in the shadow. Changes under the process's lock.
 * @has_left: there is a counterpart.
 * @want: a page that its counterpart waits for. Under the process's lock.
 * @recalled: it must come home, whatever the triggers say.
 * @asked: the shadow has been told of that.
 * @stack: the top of its native stack.
 * @call: the forwarded call that it is making.
 * @call_nr: its number on this ISA.
 * @holds_signals: no handler may run now.
 * @interruption: see there.
 *
 * What names no lock is the task's own, but for @recalled.
 */
struct sw_home_thread {
	struct sw_thread base;
	struct sw_group *spare;
	struct sw_process *origin;
	u32 generation;
	bool needs_settings;
	bool has_execed;

	bool away;
	bool has_left;
	struct sw_want want;
	bool recalled;
	bool asked;

	unsigned long stack;
	struct sw_mail *call;
	int call_nr;
	bool holds_signals;
	struct sw_interruption interruption;
};

static inline struct sw_home *sw_home(struct sw_process *process)
{
	popcorn_assert(process->ops->role == SW_HOME);
	return container_of(process, struct sw_home, process);
}

/* @thread may be NULL. */
static inline struct sw_home_thread *sw_home_thread(struct sw_thread *thread)
{
	return thread ? container_of(thread, struct sw_home_thread, base) : NULL;
}

static inline struct sw_home_thread *sw_home_current(void)
{
	return sw_home_thread(sw_current());
}

#endif /* _POPCORN_SWITCH_HOME_HOME_H */
