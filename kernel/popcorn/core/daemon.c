// SPDX-License-Identifier: GPL-2.0
/*
 * The descriptor through which popcornd learns what links need, and of requests for processes.
 * Those wait while it restarts.
 */

#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "core/daemon.h"
#include "core/task.h"
#include "core/ticket.h"
#include "core/watchdog.h"
#include "link/nodes.h"

static DECLARE_WAIT_QUEUE_HEAD(new_tickets);

static DEFINE_SPINLOCK(daemon_lock);	/* guards all below */
static bool running;
static unsigned long stopped_at;
static unsigned int known_generation;
static LIST_HEAD(tickets);
static unsigned int nr_tickets;

static void expire_tickets(struct work_struct *work);
static DECLARE_DELAYED_WORK(expiry, expire_tickets);

bool daemon_is_permitted(void)
{
	return !current_is_protected() && capable(CAP_SYS_ADMIN);
}

bool daemon_is_running(void)
{
	guard(spinlock)(&daemon_lock);
	return running;
}

static bool can_stay(const struct ticket *ticket)
{
	lockdep_assert_held(&daemon_lock);
	return running || ticket->ops->can_wait(ticket->context, jiffies - stopped_at);
}

static void expire_tickets(struct work_struct *work)
{
	struct ticket *ticket, *next;
	LIST_HEAD(expired);

	scoped_guard(spinlock, &daemon_lock) {
		list_for_each_entry_safe(ticket, next, &tickets, node) {
			if (can_stay(ticket))
				continue;
			list_move_tail(&ticket->node, &expired);
			nr_tickets--;
		}
		if (!running && nr_tickets)
			schedule_delayed_work(&expiry, msecs_to_jiffies(WATCHDOG_MS));
	}
	list_for_each_entry_safe(ticket, next, &expired, node)
		ticket_free(ticket, -ENOENT);
}

static void enqueue(struct ticket *ticket)
{
	lockdep_assert_held(&daemon_lock);
	list_add_tail(&ticket->node, &tickets);
	nr_tickets++;
	if (running)
		wake_up_interruptible(&new_tickets);
	else
		schedule_delayed_work(&expiry, 0);
}

static void give_back(struct ticket *ticket)
{
	guard(spinlock)(&daemon_lock);
	enqueue(ticket);
}

int launch_request(const struct launch_ops *ops, void *context)
{
	struct ticket *ticket __free(kfree) = kmalloc(sizeof(*ticket), GFP_KERNEL);

	if (!ticket)
		return -ENOMEM;
	ticket->ops = ops;
	ticket->context = context;
	ticket->give_back = give_back;

	guard(spinlock)(&daemon_lock);
	if (!can_stay(ticket))
		return -ENOENT;
	if (nr_tickets >= LAUNCH_MAX_PENDING)
		return -EAGAIN;
	enqueue(no_free_ptr(ticket));
	return 0;
}

static struct ticket *take_ticket(void)
{
	struct ticket *ticket;

	guard(spinlock)(&daemon_lock);
	ticket = list_first_entry_or_null(&tickets, struct ticket, node);
	if (ticket) {
		list_del(&ticket->node);
		nr_tickets--;
	}
	return ticket;
}

static void daemon_detach(void)
{
	guard(spinlock)(&daemon_lock);
	running = false;
	stopped_at = jiffies;
	schedule_delayed_work(&expiry, 0);
}

static long daemon_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct ticket *ticket;

	if (!daemon_is_permitted())
		return -EPERM;

	switch (cmd) {
	case POPCORN_IOC_GET_LINKS:
		scoped_guard(spinlock, &daemon_lock)
			known_generation = link_generation();
		return link_get_links((void __user *)arg);
	case POPCORN_IOC_TAKE_TICKET:
		ticket = take_ticket();
		return ticket ? ticket_to_fd(ticket) : -EAGAIN;
	default:
		return -ENOTTY;
	}
}

static __poll_t daemon_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &new_tickets, wait);
	poll_wait(file, &link_changes, wait);

	guard(spinlock)(&daemon_lock);
	return (nr_tickets ? EPOLLIN : 0) | (link_generation() != known_generation ? EPOLLPRI : 0);
}

static int daemon_release(struct inode *inode, struct file *file)
{
	daemon_detach();
	return 0;
}

static const struct file_operations daemon_fops = {
	.owner		= THIS_MODULE,
	.unlocked_ioctl	= daemon_ioctl,
	.poll		= daemon_poll,
	.release	= daemon_release,
};

int daemon_attach(void)
{
	int fd;

	scoped_guard(spinlock, &daemon_lock) {
		if (running)
			return -EBUSY;
		running = true;
	}
	fd = anon_inode_getfd("[popcornd]", &daemon_fops, NULL, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		daemon_detach();
	return fd;
}

void daemon_exit(void)
{
	struct ticket *ticket;

	cancel_delayed_work_sync(&expiry);
	while ((ticket = take_ticket()))
		ticket_free(ticket, -ENOENT);
}
