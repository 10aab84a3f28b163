// SPDX-License-Identifier: GPL-2.0
/* Calls on signals that need more than their rows. */

#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "mvx/calls/signal.h"
#include "mvx/signal.h"

/*
 * A program that unblocks signals only between its calls would never get them.
 * So unblocking is a point of delivery too. It is not compared: libraries block
 * and unblock signals to probe the CPU, on one ISA alone.
 */
long mvx_change_mask(struct mvx_thread *thread)
{
	sigset_t before = current->blocked;
	long ret = popcorn_native_syscall(current_pt_regs(), thread->call.nr);

	if (mvx_unblocks_handler(&before))
		thread->role->unblocked(thread);
	return ret;
}
