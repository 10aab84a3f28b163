// SPDX-License-Identifier: GPL-2.0
/* From an OPEN to the exec of this ISA's half of the pair, in a process from popcornd. */

#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/launch.h"
#include "switch/message.h"
#include "switch/pairing.h"
#include "switch/shadow/hooks.h"
#include "switch/shadow/launch.h"
#include "switch/shadow/process.h"
#include "switch/shadow/thread.h"
#include "syscall/native.h"

/* @memory has room for a vector of one argument, and then its text. */
static long exec_path(unsigned long memory, const char *path)
{
	const unsigned long vector[2] = { memory + sizeof(vector), 0 };

	if (copy_to_user((void __user *)memory, vector, sizeof(vector)) ||
	    copy_to_user((void __user *)vector[0], path, strlen(path) + 1))
		return -EFAULT;
	return sc_execve(vector[0], memory, memory + sizeof(vector[0]));
}

/* NAME_ISA where that exists, else NAME. */
static long exec_other_half(struct sw_process *process)
{
	char *path __free(kfree) = NULL;
	const char *theirs = link_isa_name(LINK_OTHER_ISA);
	const char *name = sw_shadow(process)->open->path;
	int len = strlen(name), stem = len - strlen(theirs) - 1;
	unsigned long memory;
	long err;

	if (stem > 0 && name[stem] == '_' && !strcmp(name + stem + 1, theirs))
		len = stem;
	path = kasprintf(GFP_KERNEL, "%.*s_%s", len, name, link_isa_name(LINK_THIS_ISA));
	memory = vm_mmap(NULL, 0, 2 * PATH_MAX, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, 0);
	err = !path || IS_ERR_VALUE(memory) ? -ENOMEM : exec_path(memory, path);
	if (err == -ENOENT) {
		path[len] = '\0';
		/* Audit would take a path at the same address for the one that it has seen. */
		err = exec_path(memory + sizeof(long), path);
		/* That is home's half, on a file system that the nodes share. */
		err = err == -ENOEXEC ? -ENOENT : err;
	}
	if (err == -ENOMEM)
		sw_fail(process, "node %d ran out of memory", link_this_node());
	else if (err)
		sw_fail(process, "node %d cannot run %.*s_%s (%pe); put it there, for anyone to run",
			link_this_node(), min(len, 120), name, link_isa_name(LINK_THIS_ISA),
			ERR_PTR(err));
	return err;
}

static long become_shadow(struct sw_process *process)
{
	struct sw_shadow_thread *self;
	long err;

	err = task_state_ensure(current);
	if (!err && (sw_shadow(process)->open->flags & SW_OPEN_ISOLATED))
		err = task_set_isolate(true);
	self = err ? NULL : sw_shadow_thread_new(process);
	if (!self)
		return err ?: -ENOMEM;

	scoped_guard(mutex, &process->lock) {
		process->group->pid = get_pid(task_tgid(current));
		if (!process->link)
			send_sig(SIGKILL, current, 1);
	}
	task_lock(current);
	task_state(current)->switching = &self->base;
	WRITE_ONCE(task_popcorn(current)->ops, &sw_shadow_task_ops);
	task_unlock(current);
	return exec_other_half(process);
}

static void launch_abandoned(void *context, int err)
{
	struct sw_process *process = context;

	if (err == -ENOENT)
		sw_fail(process, "popcornd is not running on node %d; start it there",
			link_this_node());
	else if (err)
		sw_fail(process, "node %d could not start a shadow process (%pe)",
			link_this_node(), ERR_PTR(err));
	sw_process_put(process);
}

static long launch_entered(void *context)
{
	long err = become_shadow(context);

	launch_abandoned(context, err);
	return err;
}

static bool launch_can_wait(void *context, unsigned long away)
{
	const struct sw_process *process = context;

	return READ_ONCE(process->link) && away < msecs_to_jiffies(SW_TIMEOUT_MS);
}

static const struct launch_ops launch_ops = {
	.enter = launch_entered,
	.abandon = launch_abandoned,
	.can_wait = launch_can_wait,
};

/* Act on an OPEN, in the link's receiver. */
int sw_launch_shadow(struct link *link, u32 id, const struct sw_open *open, size_t len)
{
	size_t room = len - sizeof(*open);
	struct sw_process *process;
	int err;

	if (room > PATH_MAX || strnlen(open->path, room) == room || !open->tick_ns)
		return -EPROTO;
	process = sw_shadow_new(id, open, len);
	if (!process || sw_pair(process, link)) {
		sw_refuse(link, id, "the other node is out of memory");
		sw_process_put(process);
		return 0;
	}
	err = launch_request(&launch_ops, process);
	if (err)
		launch_abandoned(process, err);
	return 0;
}
