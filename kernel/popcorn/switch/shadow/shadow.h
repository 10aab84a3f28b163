/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A shadow process. It execs this ISA's half of the pair, and then replaces its
 * whole address space by one anonymous mapping with the binary's code at home's
 * base. Its first task, the worker, never leaves the kernel: it gives pages back
 * and makes the other threads.
 */
#ifndef _POPCORN_SWITCH_SHADOW_SHADOW_H
#define _POPCORN_SWITCH_SHADOW_SHADOW_H

#include "switch/shadow/clock.h"
#include "switch/thread.h"

/* How a shadow's tasks wait for home. */
#define SW_IDLE	(TASK_KILLABLE | TASK_NOLOAD | TASK_FREEZABLE)

#define SW_FAULT_SIGNALS	(sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGFPE) | \
				 sigmask(SIGILL) | sigmask(SIGTRAP))

/**
 * struct sw_shadow - the other node's half of an address space
 * @process: the common part.
 * @open: what it was asked to be.
 * @is_mapped: it has its code in place. The worker's own.
 * @jobs: what the worker is to do. Under the process's lock.
 * @clock: its view of home's clocks.
 * @new_inputs: those that it has handled and not told home of yet.
 */
struct sw_shadow {
	struct sw_process process;
	struct sw_open *open;
	bool is_mapped;
	struct list_head jobs;
	struct sw_clock clock;
	atomic64_t new_inputs;
};

/**
 * struct sw_shadow_thread - a thread's counterpart in the shadow, or the worker
 * @base: the common part. The worker's id is 0.
 * @ended: the thread has exited at home.
 * @repeats: it has a call to make at home.
 * @spawning: in the worker: the thread that it is making.
 */
struct sw_shadow_thread {
	struct sw_thread base;
	bool ended;
	bool repeats;
	struct sw_shadow_thread *spawning;
};

static inline struct sw_shadow *sw_shadow(struct sw_process *process)
{
	popcorn_assert(process->ops->role == SW_SHADOW);
	return container_of(process, struct sw_shadow, process);
}

/* @thread may be NULL. */
static inline struct sw_shadow_thread *sw_shadow_thread(struct sw_thread *thread)
{
	return thread ? container_of(thread, struct sw_shadow_thread, base) : NULL;
}

static inline struct sw_shadow_thread *sw_shadow_current(void)
{
	return sw_shadow_thread(sw_current());
}

#endif /* _POPCORN_SWITCH_SHADOW_SHADOW_H */
