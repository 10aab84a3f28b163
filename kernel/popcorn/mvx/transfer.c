// SPDX-License-Identifier: GPL-2.0
/* Running a planned call, where its native handler will not do. */

#include <linux/fs.h>
#include <linux/net.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "thread.h"

#define SENDFILE_CHUNK	SZ_64K

static long send_bytes(struct file *file, const void *data, size_t len,
		       unsigned int flags)
{
	struct kvec vec = { (void *)data, len };
	struct msghdr msg = { .msg_flags = flags };

	if (file->f_flags & O_NONBLOCK)
		msg.msg_flags |= MSG_DONTWAIT;
	return kernel_sendmsg(sock_from_file(file), &msg, &vec, 1, len);
}

static long copy_file(const struct mvx_plan *plan, loff_t *pos, size_t count)
{
	void *buffer __free(kvfree) = NULL;
	size_t room = min_t(size_t, count, SENDFILE_CHUNK), sent = 0;
	struct iov_iter iter;
	struct kvec vec;
	long got, ret;
	loff_t from;

	buffer = kvmalloc(room, GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return -ENOMEM;
	do {
		vec = (struct kvec){ buffer, min(room, count - sent) };
		iov_iter_kvec(&iter, ITER_DEST, &vec, 1, vec.iov_len);
		from = *pos;
		ret = vfs_iter_read(plan->source, &iter, &from, 0);
		if (ret <= 0)
			break;

		got = ret;
		iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, got);
		ret = vfs_iter_write(plan->file, &iter, &plan->file->f_pos, 0);
		if (ret <= 0)
			break;
		*pos += ret;
		sent += ret;
	} while (ret == got && sent < count && !signal_pending(current));
	return sent ?: ret;
}

/*
 * The native handler would queue references to pages, which can change while they
 * are held, and would read the offset where other threads can write.
 */
static long send_file(const struct mvx_plan *plan, struct sc_call *call)
{
	size_t count = min_t(u64, call->args[3], MAX_RW_COUNT);
	loff_t pos = READ_ONCE(plan->source->f_pos);
	long ret;

	/* Like the native call, this must not wait for a pipe that has some room. */
	if (S_ISFIFO(file_inode(plan->file)->i_mode))
		count = min_t(size_t, count, PIPE_BUF);
	/* The third field is the offset as it was compared. */
	if (call->nr_outputs)
		pos = *(const loff_t *)call->fields[2].data;

	ret = copy_file(plan, &pos, count);
	if (call->nr_outputs)
		*(loff_t *)call->outputs[0].buffer = pos;
	else if (ret > 0)
		vfs_setpos(plan->source, pos, MAX_LFS_FILESIZE);
	return ret;
}

long mvx_plan_run(const struct mvx_plan *plan, struct sc_call *call)
{
	const struct sc_field *payload = sc_payload(call);
	const struct socket *sock;

	if (plan->held && payload)
		return send_bytes(plan->file, payload->data, payload->len,
				  sc_msg_flags(call));
	if (plan->source && (plan->held || call->nr_outputs))
		return send_file(plan, call);

	/* A datagram cannot be sent in parts. */
	if (payload && call->partial && plan->file) {
		sock = sock_from_file(plan->file);
		if (sock && sock->type != SOCK_STREAM)
			return -EMSGSIZE;
	}
	return sc_run(call);
}
