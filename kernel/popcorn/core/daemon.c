// SPDX-License-Identifier: GPL-2.0
/* The descriptor through which popcornd learns of lost links and of requests for processes. */

#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/daemon.h"
#include "core/task.h"
#include "core/ticket.h"
#include "link/nodes.h"

static DECLARE_WAIT_QUEUE_HEAD(new_tickets);

static DEFINE_SPINLOCK(daemon_lock);	/* guards all below */
static bool running;
static u32 known_links;
static LIST_HEAD(tickets);
static unsigned int nr_tickets;

bool daemon_is_permitted(void)
{
	return !current_is_protected() && capable(CAP_SYS_ADMIN);
}

bool daemon_is_running(void)
{
	guard(spinlock)(&daemon_lock);
	return running;
}

int launch_request(const struct launch_ops *ops, void *context)
{
	struct ticket *ticket __free(kfree) = kmalloc(sizeof(*ticket), GFP_KERNEL);

	if (!ticket)
		return -ENOMEM;
	ticket->ops = ops;
	ticket->context = context;

	guard(spinlock)(&daemon_lock);
	if (!running)
		return -ENOENT;
	if (nr_tickets == LAUNCH_MAX_PENDING)
		return -EAGAIN;
	list_add_tail(&no_free_ptr(ticket)->node, &tickets);
	nr_tickets++;
	wake_up_interruptible(&new_tickets);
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
	struct ticket *ticket, *next;
	LIST_HEAD(abandoned);

	scoped_guard(spinlock, &daemon_lock) {
		running = false;
		list_splice_init(&tickets, &abandoned);
		nr_tickets = 0;
	}
	list_for_each_entry_safe(ticket, next, &abandoned, node)
		ticket_free(ticket, -ENOENT);
}

static long daemon_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct ticket *ticket;
	u32 links;

	if (!daemon_is_permitted())
		return -EPERM;

	switch (cmd) {
	case POPCORN_IOC_GET_LINKS:
		links = link_online_nodes();
		scoped_guard(spinlock, &daemon_lock)
			known_links = links;
		return put_user(links, (u32 __user *)arg);
	case POPCORN_IOC_TAKE_TICKET:
		ticket = take_ticket();
		return ticket ? ticket_to_fd(ticket) : -EAGAIN;
	default:
		return -ENOTTY;
	}
}

static __poll_t daemon_poll(struct file *file, poll_table *wait)
{
	u32 links;

	poll_wait(file, &new_tickets, wait);
	poll_wait(file, &link_changes, wait);
	links = link_online_nodes();

	guard(spinlock)(&daemon_lock);
	return (nr_tickets ? EPOLLIN : 0) | (links != known_links ? EPOLLPRI : 0);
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
