// SPDX-License-Identifier: GPL-2.0
/* Pairing a process with its shadow, and what ends that. */

#include <linux/fs.h>
#include <linux/pid.h>
#include <linux/popcorn_pool.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/time_namespace.h>
#include <linux/workqueue.h>

#include "switch/page.h"

/* Each process that has a link, with a reference. A home's key is its id. */
static DEFINE_XARRAY_ALLOC1(pairings);
static u32 next_id;

static void watch(struct work_struct *work);
static DECLARE_DELAYED_WORK(watchdog, watch);

static unsigned long key_of(const struct link *link, u32 id, bool is_shadow)
{
	return is_shadow ? (link_node(link) + 1UL) << 32 | id : id;
}

static struct sw_process *get_pairing(unsigned long *key, unsigned long last)
{
	struct sw_process *process;

	xa_lock(&pairings);
	process = xa_find(&pairings, key, last, XA_PRESENT);
	if (process)
		sw_process_get(process);
	xa_unlock(&pairings);
	return process;
}

/* The caller checks under the process's lock that it is still paired so. */
struct sw_process *sw_find_pairing(struct link *link, const struct sw_header *header)
{
	unsigned long key = key_of(link, header->process, header->to_shadow);

	return get_pairing(&key, key);
}

/* A shadow has its id set already. */
int sw_pair(struct sw_process *process, struct link *link)
{
	void *outbox = kvmalloc(SW_OUTBOX_SIZE, GFP_KERNEL_ACCOUNT);
	int err;

	if (!outbox)
		return -ENOMEM;
	guard(mutex)(&process->lock);
	if (process->is_shadow)
		err = xa_insert(&pairings, key_of(link, process->id, true), process, GFP_KERNEL);
	else
		err = xa_alloc_cyclic(&pairings, &process->id, process, xa_limit_32b, &next_id,
				      GFP_KERNEL);
	if (err < 0) {
		kvfree(outbox);
		return err;
	}
	sw_process_get(process);
	link_hold(link);
	process->link = link;
	process->outbox = outbox;
	process->ready = false;
	process->stats.peer = link_node(link);
	schedule_delayed_work(&watchdog, HZ);
	return 0;
}

/* @close is what to tell the peer, unless it knows. The caller has a reference. */
static void unpair(struct sw_process *process, const struct sw_close *close)
{
	struct link *link = process->link;

	lockdep_assert_held(&process->lock);
	if (!link)
		return;
	if (close)
		sw_send(process, SW_MSG_CLOSE, 0, close, sizeof(*close));
	xa_erase(&pairings, key_of(link, process->id, process->is_shadow));
	WRITE_ONCE(process->link, NULL);
	link_put(link);
	kvfree(process->outbox);
	process->outbox = NULL;
	process->outbox_len = 0;
	process->forgetting = false;

	sw_cancel_loans(process);
	sw_drop_errands(process);
	sw_wake_faults(process, 0, ULONG_MAX);
	wake_up_all(&process->wait);
	sw_process_put(process);
}

void sw_disconnect(struct sw_process *process)
{
	unpair(process, &(struct sw_close){});
}

/* Whoever waits for a shadow to start reports why it has not. */
static void stop(struct sw_process *process, const struct sw_close *close, bool tell)
{
	bool starting = !process->is_shadow && process->link && !process->ready;

	strscpy(process->reason, close->reason, sizeof(process->reason));
	/* First the kill, so that no thread takes a missing page for a bad address. */
	if (close->signal && !starting)
		sw_group_kill(process->group, close->signal);
	else if (!starting)
		sw_group_lose(process->group, process->stats.peer, "%s", process->reason);
	unpair(process, tell ? close : NULL);
}

void sw_closed(struct sw_process *process, const struct sw_close *close)
{
	stop(process, close, false);
}

static __printf(2, 0) void vfail(struct sw_process *process, const char *fmt, va_list args)
{
	struct sw_close close = {};

	vsnprintf(close.reason, sizeof(close.reason), fmt, args);
	stop(process, &close, true);
}

/* End both halves. At home the program exits with POPCORN_EXIT_PEER_LOST. */
void sw_fail_locked(struct sw_process *process, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vfail(process, fmt, args);
	va_end(args);
}

void sw_fail(struct sw_process *process, const char *fmt, ...)
{
	va_list args;

	guard(mutex)(&process->lock);
	va_start(args, fmt);
	vfail(process, fmt, args);
	va_end(args);
}

/* The program has crashed in the shadow, and does so at home too. */
void sw_fail_by_signal(struct sw_process *process, int signr)
{
	guard(mutex)(&process->lock);
	stop(process, &(struct sw_close){ .signal = signr }, true);
}

/* The lowest linked node of the other ISA, or -ENOLINK. */
static int pick_peer(void)
{
	for (int node = 0; node < POPCORN_MAX_NODES; node++) {
		struct link *link = link_get(node);
		bool fits = link && link_isa(link) != LINK_THIS_ISA;

		if (link)
			link_put(link);
		if (fits)
			return node;
	}
	return -ENOLINK;
}

/* The node that the process's threads can move to, or -1. */
int sw_other_node(const struct sw_process *process)
{
	return READ_ONCE(process->link) ? process->stats.peer : max(pick_peer(), -1);
}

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
	vsnprintf(process->reason, sizeof(process->reason), fmt, args);
	va_end(args);
	sw_disconnect(process);
	return err;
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
	int node = pick_peer(), err;
	struct link *link;
	long left;

	lockdep_assert_held(&process->connecting);
	if (READ_ONCE(process->link))
		return 0;
	link = node < 0 ? NULL : link_get(node);
	if (!link)
		return refuse(process, -ENOLINK,
			      "no node of the other ISA is linked; \"popcorn status\" says why");
	err = ask_for_shadow(process, link);
	link_put(link);
	if (err)
		return refuse(process, err, "this node is out of memory");

	left = wait_event_killable_timeout(process->wait,
					   READ_ONCE(process->ready) || !READ_ONCE(process->link),
					   msecs_to_jiffies(SW_PATIENCE_MS));
	if (left <= 0)
		return refuse(process, left ? -EINTR : -EREMOTEIO,
			      "the other node did not start a shadow process in %d s",
			      SW_PATIENCE_MS / 1000);
	return READ_ONCE(process->link) ? 0 : -EREMOTEIO;
}

static void check(struct sw_process *process)
{
	struct sw_page *loan = list_first_entry_or_null(&process->loans, struct sw_page, node);
	struct link *link = process->link;

	if (!link_is_up(link))
		sw_fail_locked(process, "the link to node %d went down", link_node(link));
	else if (link_silence(link) > msecs_to_jiffies(SW_TIMEOUT_MS))
		sw_fail_locked(process, "node %d has been silent for %d s", link_node(link),
			       SW_TIMEOUT_MS / 1000);
	else if (loan && loan->frame &&
		 ktime_get_ns() - loan->lent_at > SW_TIMEOUT_MS * NSEC_PER_MSEC)
		sw_fail_locked(process, "node %d has kept a shared page for %d s", link_node(link),
			       SW_TIMEOUT_MS / 1000);
}

static void check_all(void)
{
	struct sw_process *process;

	for (unsigned long key = 0; (process = get_pairing(&key, ULONG_MAX)); key++) {
		scoped_guard(mutex, &process->lock)
			if (process->link)
				check(process);
		sw_process_put(process);
	}
}

static void watch(struct work_struct *work)
{
	check_all();
	if (!xa_empty(&pairings))
		schedule_delayed_work(&watchdog, HZ);
}

void sw_link_down(struct link *link)
{
	check_all();
}

/* The links are down by now, and so nothing is paired. */
void sw_pairing_exit(void)
{
	cancel_delayed_work_sync(&watchdog);
	xa_destroy(&pairings);
}
