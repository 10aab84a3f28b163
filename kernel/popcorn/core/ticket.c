// SPDX-License-Identifier: GPL-2.0
/*
 * A ticket leaves the kernel as a descriptor. So it ends with its last holder,
 * however popcornd or its child fails, and no other process can name it.
 */

#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/task.h"
#include "core/ticket.h"

void ticket_free(struct ticket *ticket, int err)
{
	if (ticket->ops)
		ticket->ops->abandon(ticket->context, err);
	kfree(ticket);
}

static bool current_is_unprivileged(void)
{
	const struct cred *cred = current_cred();
	const kuid_t uids[] = { cred->uid, cred->euid, cred->suid, cred->fsuid };
	const kgid_t gids[] = { cred->gid, cred->egid, cred->sgid, cred->fsgid };

	for (unsigned int i = 0; i < ARRAY_SIZE(uids); i++)
		if (uid_eq(uids[i], GLOBAL_ROOT_UID) || gid_eq(gids[i], GLOBAL_ROOT_GID))
			return false;
	/* The effective and ambient sets are subsets of the permitted one. */
	return !cred->group_info->ngroups && cap_isclear(cred->cap_permitted) &&
	       cap_isclear(cred->cap_inheritable) && task_no_new_privs(current);
}

static long ticket_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct ticket *ticket = file->private_data;
	const struct launch_ops *ops;
	long ret;

	if (cmd != POPCORN_IOC_REDEEM)
		return -ENOTTY;
	if (!current_is_unprivileged() || current_is_protected() || !thread_group_empty(current))
		return -EPERM;
	ops = xchg(&ticket->ops, NULL);
	if (!ops)
		return -EALREADY;

	/* An exec closes the descriptor, which may be all that pins the module. */
	get_file(file);
	ret = ops->enter(ticket->context);
	fput(file);
	return ret;
}

static int ticket_release(struct inode *inode, struct file *file)
{
	struct ticket *ticket = file->private_data;

	/* popcornd was killed before it had forked, and the next one can do better. */
	if (ticket->ops && (current->flags & PF_EXITING) && current->tgid == ticket->taker)
		ticket->give_back(ticket);
	else
		ticket_free(ticket, -ECHILD);
	return 0;
}

static const struct file_operations ticket_fops = {
	.owner		= THIS_MODULE,
	.unlocked_ioctl	= ticket_ioctl,
	.release	= ticket_release,
};

int ticket_to_fd(struct ticket *ticket)
{
	int fd;

	ticket->taker = current->tgid;
	fd = anon_inode_getfd("[popcorn-ticket]", &ticket_fops, ticket, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		ticket_free(ticket, fd);
	return fd;
}
