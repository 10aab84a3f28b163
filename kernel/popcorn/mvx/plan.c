// SPDX-License-Identifier: GPL-2.0
/*
 * The policies. Under strict every compared call waits for the follower. Under
 * no-leak an input goes ahead, and so does an output whose effect can be held.
 */

#include <linux/file.h>
#include <linux/filelock.h>
#include <linux/namei.h>
#include <net/inet_sock.h>

#include "hold.h"
#include "plan.h"
#include "reorder.h"

#define PLAIN_SEND_FLAGS	(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE | MSG_EOR)
#define SENDFILE_CHUNK		SZ_64K

static bool is_file_or_directory(const struct inode *inode)
{
	return S_ISREG(inode->i_mode) || S_ISDIR(inode->i_mode);
}

/* Opening a FIFO or a device has effects even if it is only for reading. */
static bool open_is_input(const struct sc_call *call)
{
	int flags = call->run_args[2];
	struct path path;
	bool harmless;

	if (flags & O_PATH)
		return true;
	if (flags & (O_ACCMODE | O_CREAT | O_TRUNC | __O_TMPFILE))
		return false;
	if (user_path_at(call->run_args[0], u64_to_user_ptr(call->run_args[1]),
			 flags & O_NOFOLLOW ? 0 : LOOKUP_FOLLOW, &path))
		return true;
	harmless = is_file_or_directory(d_inode(path.dentry));
	path_put(&path);
	return harmless;
}

/* Closing flushes writes and drops locks. */
static bool close_is_input(const struct file *file)
{
	return !file || (is_file_or_directory(file_inode(file)) &&
			 !(file->f_mode & FMODE_WRITE) &&
			 !locks_inode_context(file_inode(file)));
}

/*
 * The file outlives the descriptor, which must not show: epoll would go on
 * reporting it, a listener would go on accepting, and lingering would block.
 */
static bool can_hold_close(struct file *file)
{
	const struct socket *sock = sock_from_file(file);

	return sock && sk_is_tcp(sock->sk) && !READ_ONCE(file->f_ep) &&
	       inet_sk_state_load(sock->sk) != TCP_LISTEN &&
	       !sock_flag(sock->sk, SOCK_LINGER);
}

/* Bytes alone: no address, control data, urgency or Fast Open. */
static bool is_plain_send(const struct sc_call *call)
{
	const struct sc_field *payload = sc_payload(call);
	int i;

	if (!(call->row->flags & SC_SEND) || !payload ||
	    (sc_msg_flags(call) & ~PLAIN_SEND_FLAGS))
		return false;
	for (i = 0; i < call->nr_fields; i++) {
		const struct sc_field *field = &call->fields[i];

		if (field != payload && (field->data || field->value == SC_POINTER_BAD))
			return false;
	}
	return true;
}

static bool is_plain_sendfile(const struct sc_call *call, struct mvx_plan *plan)
{
	if (call->nr != __NR_sendfile || (call->args[2] && !call->nr_outputs) ||
	    (s64)call->args[3] < 0)
		return false;
	plan->source = fget(call->args[1]);
	return plan->source && S_ISREG(file_inode(plan->source)->i_mode) &&
	       plan->source->f_op->read_iter && !(plan->source->f_flags & O_DIRECT);
}

static bool try_to_hold(struct mvx_thread *thread, struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);
	struct socket *sock = plan->file ? sock_from_file(plan->file) : NULL;
	bool closes = call->nr == __NR_close;

	if (!sock || call->row->class != SC_OUTPUT ||
	    !mvx_hold_fits(thread->stream, payload))
		return false;
	if (closes ? !can_hold_close(plan->file) :
		     !mvx_can_hold_output(sock) ||
		     !(is_plain_send(call) || is_plain_sendfile(call, plan)))
		return false;

	plan->hold = mvx_hold_new(payload);
	if (!plan->hold)
		return false;
	if (closes)
		mvx_hold_file(plan->hold, plan->file);
	else
		mvx_hold_output(plan->hold, sock);
	return true;
}

static bool is_input(const struct sc_call *call, const struct file *file)
{
	switch (call->nr) {
	case __NR_openat:
		return open_is_input(call);
	case __NR_close:
		return close_is_input(file);
	default:
		return call->row->class == SC_INPUT;
	}
}

/* Decide about the thread's captured call. It has the turn. */
void mvx_plan_call(struct mvx_thread *thread)
{
	struct mvx_plan *plan = &thread->plan;
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);

	*plan = (struct mvx_plan){ .wait = true };
	if (call->row->args[0].kind == SC_FD && (int)call->args[0] >= 0)
		plan->file = fget(call->args[0]);

	if (READ_ONCE(thread->process->policy) == MVX_POLICY_NO_LEAK) {
		plan->held = try_to_hold(thread, plan);
		plan->wait = !plan->held && !is_input(call, plan->file);
		plan->query = !plan->held && !plan->wait && mvx_is_query(call) &&
			      READ_ONCE(thread->stream->nr_threads) == 1 &&
			      (!plan->file || is_file_or_directory(file_inode(plan->file)));
	}
	if (plan->wait && payload && mvx_is_digested(payload))
		plan->hold = mvx_hold_new(payload);

	plan->atomic = call->row->flags & SC_ATOMIC;
	if (call->nr == __NR_close) {
		/* No other thread may put another file behind the descriptor. */
		plan->atomic = !plan->wait;
		mvx_plan_finish(plan);
	}
}

void mvx_plan_finish(struct mvx_plan *plan)
{
	if (plan->file)
		fput(plan->file);
	if (plan->source)
		fput(plan->source);
	plan->file = NULL;
	plan->source = NULL;
}

/* A guess. Where it is wrong, a timer sends the batch. */
bool mvx_plan_may_sleep(const struct mvx_plan *plan, const struct sc_call *call)
{
	if (call->row->flags & SC_SLEEPS)
		return true;
	return plan->file && !plan->atomic && !(plan->file->f_flags & O_NONBLOCK) &&
	       !(sc_msg_flags(call) & MSG_DONTWAIT) &&
	       !is_file_or_directory(file_inode(plan->file));
}

/* Whether a native call that had moved all of this part would have gone on. */
bool mvx_plan_continues(const struct mvx_plan *plan, const struct sc_call *call)
{
	umode_t mode;

	if (!plan->file || sc_payload(call))
		return true;
	mode = file_inode(plan->file)->i_mode;
	if (S_ISSOCK(mode))
		return sock_from_file(plan->file)->type == SOCK_STREAM &&
		       (sc_msg_flags(call) & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	return !S_ISFIFO(mode);
}

static long send_bytes(struct file *file, const void *data, size_t len,
		       unsigned int flags)
{
	struct kvec vec = { (void *)data, len };
	struct msghdr msg = { .msg_flags = flags };

	if (file->f_flags & O_NONBLOCK)
		msg.msg_flags |= MSG_DONTWAIT;
	return kernel_sendmsg(sock_from_file(file), &msg, &vec, 1, len);
}

/* Copies, since pages that a socket only refers to can change while held. */
static long send_file(const struct mvx_plan *plan, loff_t *pos, size_t count)
{
	size_t room = min_t(size_t, count, SENDFILE_CHUNK), sent = 0;
	void *buffer __free(kvfree) = kvmalloc(room, GFP_KERNEL_ACCOUNT);
	struct iov_iter iter;
	struct kvec vec;
	long got, ret;
	loff_t from;

	if (!buffer)
		return -ENOMEM;
	do {
		vec = (struct kvec){ buffer, min(room, count - sent) };
		iov_iter_kvec(&iter, ITER_DEST, &vec, 1, vec.iov_len);
		from = *pos;
		got = vfs_iter_read(plan->source, &iter, &from, 0);
		ret = got > 0 ? send_bytes(plan->file, buffer, got, 0) : got;
		if (ret <= 0)
			break;
		*pos += ret;
		sent += ret;
	} while (ret == got && sent < count && !signal_pending(current));
	return sent ?: ret;
}

static long run_held_sendfile(const struct mvx_plan *plan, struct sc_call *call)
{
	loff_t pos = READ_ONCE(plan->source->f_pos);
	long ret;

	/* The third field is the offset as it was compared. */
	if (call->nr_outputs)
		pos = *(const loff_t *)call->fields[2].data;
	ret = send_file(plan, &pos, min_t(u64, call->args[3], MAX_RW_COUNT));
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
	if (plan->held && plan->source)
		return run_held_sendfile(plan, call);

	/* A datagram cannot be sent in parts. */
	if (payload && call->partial && plan->file) {
		sock = sock_from_file(plan->file);
		if (sock && sock->type != SOCK_STREAM)
			return -EMSGSIZE;
	}
	return sc_run(call);
}
