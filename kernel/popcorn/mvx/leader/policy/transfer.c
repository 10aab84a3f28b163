// SPDX-License-Identifier: GPL-2.0
/* Running a planned call, where its native handler will not do. */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/net.h>
#include <linux/pipe_fs_i.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/splice.h>

#include "mvx/hold/write.h"
#include "mvx/leader/contain.h"
#include "mvx/leader/policy/transfer.h"
#include "mvx/leader/turn.h"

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

static long copy_file(struct mvx_thread *thread, loff_t *pos, size_t count)
{
	struct mvx_leader *self = leader_of(thread);
	const struct mvx_plan *plan = &self->plan;
	size_t sent = 0;
	struct iov_iter iter;
	struct kvec vec;
	long got, ret;
	loff_t from;

	if (!self->bounce)
		self->bounce = kvmalloc(SENDFILE_CHUNK, GFP_KERNEL_ACCOUNT);
	if (!self->bounce)
		return -ENOMEM;
	do {
		vec = (struct kvec){ self->bounce, min_t(size_t, SENDFILE_CHUNK, count - sent) };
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

static size_t room_in_pipe(const struct pipe_inode_info *pipe)
{
	int slots = READ_ONCE(pipe->max_usage) -
		    pipe_occupancy(READ_ONCE(pipe->head), READ_ONCE(pipe->tail));

	return max(slots, 1) * PAGE_SIZE;
}

/*
 * The native handler would queue references to pages, which can change while they
 * are held, and would read the offset where other threads can write.
 */
static long send_file(struct mvx_thread *thread)
{
	const struct mvx_plan *plan = &leader_of(thread)->plan;
	struct sc_call *call = &thread->call;
	size_t count = min_t(u64, call->args[3], MAX_RW_COUNT);
	loff_t pos = READ_ONCE(plan->source->f_pos);
	long ret;

	/* Like the native call, this must not wait for a pipe that has some room. */
	if (S_ISFIFO(file_inode(plan->file)->i_mode))
		count = min(count, room_in_pipe(plan->file->private_data));
	/* The third field is the offset as it was compared. */
	if (call->nr_outputs)
		pos = *(const loff_t *)call->fields[2].data;

	ret = copy_file(thread, &pos, count);
	if (call->nr_outputs)
		*(loff_t *)call->outputs[0].buffer = pos;
	else if (ret > 0)
		vfs_setpos(plan->source, pos, MAX_LFS_FILESIZE);
	return ret;
}

/* Returns 0, or the call's result. */
static int wait_for_pipe(struct mvx_thread *thread, struct file *file, bool writes)
{
	__poll_t ready = (writes ? EPOLLOUT : EPOLLIN) | EPOLLERR | EPOLLHUP;
	struct pipe_inode_info *pipe = file->private_data;
	int err;

	if (!S_ISFIFO(file_inode(file)->i_mode) || (file->f_flags & O_NONBLOCK))
		return -EAGAIN;
	mvx_turn_give(thread);
	err = wait_event_interruptible(*(writes ? &pipe->wr_wait : &pipe->rd_wait),
				       vfs_poll(file, NULL) & ready);
	return mvx_turn_take(thread, 0) ?: err;
}

/*
 * The native handler reads the position where other threads can write, so it runs
 * with the turn. It must not then wait for a pipe that one of them is to serve.
 */
static long splice_at_position(struct mvx_thread *thread)
{
	enum { ARG_IN, ARG_IN_AT, ARG_OUT, ARG_OUT_AT, ARG_LEN, ARG_FLAGS };
	const struct sc_call *call = &thread->call;
	bool writes = call->args[ARG_IN_AT];
	struct file *pipe __free(fput) = fget(call->args[writes ? ARG_OUT : ARG_IN]);
	const loff_t *position = call->fields[writes ? ARG_IN_AT : ARG_OUT_AT].data;
	u64 args[SC_MAX_ARGS];
	long ret;

	if (!pipe || !position)
		return sc_run(call);
	memcpy(args, call->run_args, sizeof(args));
	args[ARG_FLAGS] |= SPLICE_F_NONBLOCK;
	do {
		*(loff_t *)call->outputs[0].buffer = *position;
		ret = sc_native(call->nr, args);
		if (ret != -EAGAIN || (call->args[ARG_FLAGS] & SPLICE_F_NONBLOCK))
			break;
		ret = wait_for_pipe(thread, pipe, writes);
	} while (!ret);
	return ret;
}

static long run_native(struct mvx_thread *thread)
{
	const struct mvx_plan *plan = &leader_of(thread)->plan;
	const struct sc_call *call = &thread->call;

	/* Without other threads, nothing can change the offset. */
	if (plan->source && call->nr_outputs && READ_ONCE(thread->stream->nr_threads) > 1)
		return send_file(thread);
	if (call->row->action == SC_DO_SPLICE && call->nr_outputs)
		return splice_at_position(thread);

	return sc_run(call);
}

long mvx_plan_run(struct mvx_thread *thread)
{
	const struct mvx_plan *plan = &leader_of(thread)->plan;
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);
	long ret;

	if (mvx_send_is_refused(thread))
		return -ECONNRESET;
	if (plan->deferred)
		return payload ? payload->len : 0;
	if (plan->held && payload)
		return send_bytes(plan->file, payload->data, payload->len, sc_msg_flags(call));
	if (plan->held && plan->source)
		return send_file(thread);

	ret = payload ? mvx_take_write_error(holds_of(thread), plan->file) : 0;
	ret = ret ?: run_native(thread);
	if (call->row->action == SC_DO_CLOSE || call->row->action == SC_DO_SYNC)
		ret = mvx_take_write_error(holds_of(thread), plan->closes ?: plan->file) ?: ret;
	else if (call->row->action == SC_DO_CLOSE_MANY)
		mvx_forget_closed(holds_of(thread));
	return ret;
}
