// SPDX-License-Identifier: GPL-2.0
/* Asking the peer for a shadow, and waiting until it has started. */

#include <linux/fs.h>
#include <linux/pid.h>
#include <linux/popcorn_pool.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/time_namespace.h>

#include "core/launch.h"
#include "switch/home/connect.h"
#include "switch/message.h"
#include "switch/pairing.h"

static bool has_own_clocks(struct sw_process *process)
{
	struct task_struct *task;
	bool own = false;

	guard(rcu)();
	task = pid_task(process->group->pid, PIDTYPE_TGID);
	if (!IS_ENABLED(CONFIG_TIME_NS) || !task)
		return false;
	task_lock(task);
	/* After an exec, the process is in the namespace for children. */
	own = !task->nsproxy || task->nsproxy->time_ns != init_task.nsproxy->time_ns ||
	      task->nsproxy->time_ns_for_children != init_task.nsproxy->time_ns;
	task_unlock(task);
	return own;
}

static int ask_for_shadow(struct sw_process *process, struct link *link)
{
	const struct sw_image *image = process->image;
	size_t size = ALIGN(sizeof(struct sw_open) + strlen(image->path) + 1, 8);
	struct sw_open *open __free(kfree) = kzalloc(size, GFP_KERNEL);

	if (!open || sw_pair(process, link))
		return -ENOMEM;
	memcpy(open->pair_id, image->table.pair_id, sizeof(open->pair_id));
	open->owner = from_kuid(&init_user_ns, file_inode(image->file)->i_uid);
	open->pid = pid_nr(process->group->pid);
	open->flags = (mm_is_pooled(process->mm) ? SW_OPEN_ISOLATED : 0) |
		      (has_own_clocks(process) ? SW_OPEN_OWN_CLOCKS : 0);
	open->tick_ns = TICK_NSEC;
	memcpy(open->path, image->path, strlen(image->path));

	guard(mutex)(&process->lock);
	sw_send(process, SW_MSG_OPEN, 0, open, size);
	return 0;
}

static __printf(3, 4) int refuse(struct sw_process *process, int err, const char *fmt, ...)
{
	va_list args;

	guard(mutex)(&process->lock);
	va_start(args, fmt);
	vsnprintf(sw_home(process)->reason, POPCORN_REASON_SIZE, fmt, args);
	va_end(args);
	sw_disconnect(process);
	return err;
}

/* The time starts again for as long as the shadows of others come on that node. */
static long wait_for_shadow(struct sw_process *process)
{
	unsigned long end = jiffies + msecs_to_jiffies(LAUNCH_MAX_WAIT_MS);
	static atomic_t started_on[POPCORN_MAX_NODES];
	atomic_t *started = &started_on[process->peer];
	int before;
	long left;

	do {
		before = atomic_read(started);
		left = sw_wait_for_peer(wait_event_killable_timeout, process,
					READ_ONCE(process->ready) || !READ_ONCE(process->link),
					SW_PATIENCE_MS);
	} while (!left && atomic_read(started) != before && time_before(jiffies, end));
	if (READ_ONCE(process->ready))
		atomic_inc(started);
	return left;
}

/**
 * sw_connect - make sure that a process has a shadow
 * @process: a home, with its connecting lock held.
 *
 * Return: 0, or -EINTR; or with the process's reason set, -ENOLINK, -EREMOTEIO
 * or -ENOMEM.
 */
int sw_connect(struct sw_process *process)
{
	struct link *link;
	long left;
	int err;

	lockdep_assert_held(&sw_home(process)->connecting);
	if (READ_ONCE(process->link))
		return 0;
	link = sw_pick_peer();
	/* It goes down only once its last user has noticed. */
	if (link && link_is_lost(link, msecs_to_jiffies(SW_TIMEOUT_MS))) {
		link_put(link);
		link = NULL;
	}
	if (!link)
		return refuse(process, -ENOLINK,
			      "no node of the other ISA is linked; \"popcorn status\" says why");
	err = ask_for_shadow(process, link);
	link_put(link);
	if (err)
		return refuse(process, err, "this node is out of memory");

	left = wait_for_shadow(process);
	if (left <= 0)
		return refuse(process, left ? -EINTR : -EREMOTEIO,
			      "the other node did not start a shadow process in %d s",
			      SW_PATIENCE_MS / 1000);
	return READ_ONCE(process->link) ? 0 : -EREMOTEIO;
}

int sw_connect_or_report(struct sw_process *process)
{
	int err;

	if (mutex_lock_killable(&sw_home(process)->connecting))
		return -EINTR;
	err = sw_connect(process);
	if (err && err != -EINTR)
		sw_report(process->group->pid, "start-failed", "%s", sw_home(process)->reason);
	mutex_unlock(&sw_home(process)->connecting);
	return err;
}

void sw_end_shadow(struct sw_process *process)
{
	guard(mutex)(&process->lock);
	sw_disconnect(process);
}
