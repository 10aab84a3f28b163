// SPDX-License-Identifier: GPL-2.0
/*
 * Which outputs can be held. A TCP socket queues its bytes behind a gate. A write
 * to a log, a UDP socket, a pipe or a Unix socket is deferred: it returns its whole
 * length, and is made later. So it must be all but sure to succeed.
 *
 * The program must not see that it has yet to happen. Each such hold has a key,
 * which names the inode or the queue that it will change, and an input from there
 * waits for it.
 */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/namei.h>
#include <linux/pipe_fs_i.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <net/af_unix.h>
#include <net/udp.h>
#include <uapi/linux/eventpoll.h>

#include "mvx/calls/native.h"
#include "mvx/hold/defer.h"
#include "mvx/tolerate/relaxed.h"

#define PLAIN_SEND_FLAGS	(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE | MSG_EOR)
#define DEFERRED_SEND_FLAGS	(MSG_DONTWAIT | MSG_NOSIGNAL)

/* Each of these overstates what a write of @len bytes takes of a buffer. */
#define PIPE_COST(len)		(2 * (size_t)(len))
#define SOCKET_COST(len)	(2 * (size_t)(len) + SZ_1K)

/**
 * struct pending - the holds that have one key
 * @count: how many.
 * @bytes: their payloads.
 * @ends: one of them is a close or a shutdown.
 */
struct pending {
	unsigned int count;
	size_t bytes;
	bool ends;
};

static struct pending pending_at(struct mvx_stream *stream, const void *key)
{
	struct mvx_holds *holds = &outbox_of(stream)->holds;
	struct pending pending = {};
	struct mvx_hold *hold;

	if (likely(!READ_ONCE(holds->nr_keyed)))
		return pending;
	guard(mutex)(&stream->lock);
	hash_for_each_possible(holds->keyed, hold, key_node, (unsigned long)key) {
		if (hold->key != key)
			continue;
		pending.count++;
		pending.bytes += hold->len;
		pending.ends |= !mvx_is_deferred(hold);
	}
	return pending;
}

static bool is_unix_connection(const struct sock *sk)
{
	if (sk->sk_family != AF_UNIX || sk->sk_type == SOCK_DGRAM)
		return false;
	/* connect() sets the state first, and the peer after a barrier. */
	return smp_load_acquire(&unix_sk(sk)->peer);
}

/* What reading from @file reads. */
static const void *input_key(struct file *file)
{
	const struct socket *sock = sock_from_file(file);

	return sock ? (void *)sock->sk : file_inode(file);
}

/* What writing to it changes. A connection's peer stays for as long as it does. */
static const void *output_key(struct file *file)
{
	const struct socket *sock = sock_from_file(file);

	if (!sock)
		return file_inode(file);
	if (is_unix_connection(sock->sk))
		return READ_ONCE(unix_sk(sock->sk)->peer);
	return &sock->sk->sk_write_queue;
}

/* Whether the descriptor, the plan and the stream's holds have all the references. */
static bool is_ours_alone(struct mvx_stream *stream, struct file *file)
{
	const void *key = output_key(file);
	long others = file_count(file) - 2;
	struct mvx_hold *hold;

	if (!others)
		return true;
	guard(mutex)(&stream->lock);
	hash_for_each_possible(outbox_of(stream)->holds.keyed, hold, key_node, (unsigned long)key)
		others -= READ_ONCE(hold->file) == file;
	return others <= 0;
}

static struct mvx_hold *give_effect(struct mvx_hold *hold, enum mvx_effect effect,
				    struct file *file)
{
	const struct socket *sock = sock_from_file(file);

	if (!hold)
		return NULL;
	hold->effect = effect;
	hold->file = get_file(file);
	hold->local_reader = effect == MVX_EFFECT_PIPE || (sock && sock->sk->sk_family == AF_UNIX);
	if (effect != MVX_EFFECT_CLOSE || hold->local_reader)
		hold->key = output_key(file);
	return hold;
}

/* Kernel TLS and socket maps replace sendmsg, and queue bytes elsewhere. */
static bool is_tcp_connection(const struct sock *sk)
{
	return sk_is_tcp(sk) && READ_ONCE(sk->sk_prot)->sendmsg == tcp_sendmsg &&
	       (BIT(inet_sk_state_load(sk)) & (TCPF_ESTABLISHED | TCPF_CLOSE_WAIT)) &&
	       !tcp_sk(sk)->repair;
}

/*
 * The file outlives the descriptor, which must not show: a listener would go on
 * accepting, lingering would block, and epoll would go on reporting it.
 */
static struct mvx_hold *hold_close(struct mvx_thread *thread, struct file *file, struct sock *sk)
{
	if (!(sk_is_tcp(sk) ? inet_sk_state_load(sk) != TCP_LISTEN : is_unix_connection(sk)) ||
	    sock_flag(sk, SOCK_LINGER))
		return NULL;
	if (READ_ONCE(file->f_ep) && is_ours_alone(thread->stream, file))
		mvx_native_epoll_remove(leader_of(thread)->epoll_fd, thread->call.args[0]);
	if (READ_ONCE(file->f_ep))
		return NULL;
	return give_effect(mvx_hold_payload(thread->stream, NULL), MVX_EFFECT_CLOSE, file);
}

static struct mvx_hold *hold_shutdown(struct mvx_thread *thread, struct file *file,
				      const struct sock *sk)
{
	if ((int)thread->call.args[1] != SHUT_WR ||
	    !(is_tcp_connection(sk) || is_unix_connection(sk)))
		return NULL;
	return give_effect(mvx_hold_payload(thread->stream, NULL), MVX_EFFECT_SHUTDOWN, file);
}

static struct mvx_hold *hold_send(struct mvx_thread *thread, const struct mvx_plan *plan,
				  struct sock *sk)
{
	const struct sc_call *call = &thread->call;
	struct mvx_hold *hold;

	if (!plan->source && !((call->row->flags & SC_SEND) && mvx_is_plain_write(call) &&
			       !(sc_msg_flags(call) & ~PLAIN_SEND_FLAGS)))
		return NULL;
	if (pending_at(thread->stream, output_key(plan->file)).ends)
		return NULL;
	hold = mvx_hold_payload(thread->stream, sc_payload(call));
	if (hold) {
		hold->effect = MVX_EFFECT_GATE;
		hold->sk = sk;
		sock_hold(sk);
	}
	return hold;
}

static bool is_log(const struct file *file)
{
	const struct inode *inode = file_inode(file);

	/* Writing to a file of /proc or /sys has a result that matters. */
	return S_ISREG(inode->i_mode) && !(inode->i_sb->s_iflags & SB_I_NOEXEC) &&
	       (file->f_flags & (O_APPEND | O_DSYNC | O_DIRECT)) == O_APPEND && !IS_SYNC(inode) &&
	       rlimit(RLIMIT_FSIZE) == RLIM_INFINITY;
}

/*
 * Another writer can take the room that was there. The deferred write then waits
 * for the reader, which is right only for a program that was ready to. It keeps the
 * stream's other threads waiting too, and one of them may be that reader.
 */
static bool may_count_on_room(struct mvx_thread *thread, struct file *file, bool sole_file)
{
	if (READ_ONCE(thread->stream->nr_threads) == 1 &&
	    !(file->f_flags & O_NONBLOCK) && !(sc_msg_flags(&thread->call) & MSG_DONTWAIT))
		return true;
	return sole_file && is_ours_alone(thread->stream, file);
}

static bool pipe_has_room(struct mvx_thread *thread, struct file *file, size_t len)
{
	struct pending pending = pending_at(thread->stream, output_key(file));
	const struct pipe_inode_info *pipe = file->private_data;
	long slots = READ_ONCE(pipe->max_usage);

	slots -= pipe_occupancy(READ_ONCE(pipe->head), READ_ONCE(pipe->tail)) + 1;
	return READ_ONCE(pipe->readers) && !(file->f_flags & O_DIRECT) && slots > 0 &&
	       PIPE_COST(pending.bytes + len) <= slots * PAGE_SIZE &&
	       may_count_on_room(thread, file, READ_ONCE(pipe->writers) == 1 &&
				 !atomic_read(&outbox_of(thread->stream)->unfinished));
}

static bool socket_has_room(struct mvx_thread *thread, struct file *file, const struct sock *sk,
			    size_t len)
{
	struct pending pending = pending_at(thread->stream, output_key(file));

	return !pending.ends && !READ_ONCE(sk->sk_err) &&
	       !(READ_ONCE(sk->sk_shutdown) & SEND_SHUTDOWN) &&
	       sk_wmem_alloc_get(sk) + pending.count * SOCKET_COST(0) +
	       SOCKET_COST(pending.bytes + len) < READ_ONCE(sk->sk_sndbuf);
}

static bool wants_credentials(const struct socket *sock)
{
	return !sock || test_bit(SOCK_PASSCRED, &sock->flags) ||
	       test_bit(SOCK_PASSPIDFD, &sock->flags);
}

/* The peer would be told that the worker wrote. One that is not accepted yet may ask. */
static bool passes_credentials(const struct socket *sock)
{
	struct sock *peer = READ_ONCE(unix_sk(sock->sk)->peer);
	bool wanted;

	unix_state_lock(peer);
	wanted = wants_credentials(peer->sk_socket);
	unix_state_unlock(peer);
	return wanted || wants_credentials(sock);
}

static enum mvx_effect deferred_send(struct mvx_thread *thread, struct file *file,
				     const struct socket *sock, size_t len)
{
	const struct sc_call *call = &thread->call;
	const struct sock *sk = sock->sk;

	if (sc_msg_flags(call) & ~DEFERRED_SEND_FLAGS)
		return MVX_EFFECT_NONE;
	if (sk_is_udp(sk) && call->address.len && len <= MVX_MAX_DEFERRED_DATAGRAM &&
	    !udp_test_bit(CORK, sk) && mvx_is_proven(thread->stream, file) &&
	    socket_has_room(thread, file, sk, len))
		return MVX_EFFECT_DATAGRAM;
	/* The program may have both ends, and have closed the other. */
	if (is_unix_connection(sk) && mvx_is_plain_write(call) && !passes_credentials(sock) &&
	    !pending_at(thread->stream, sk).ends && socket_has_room(thread, file, sk, len) &&
	    may_count_on_room(thread, file, true))
		return MVX_EFFECT_UNIX;
	return MVX_EFFECT_NONE;
}

static enum mvx_effect deferred_write(struct mvx_thread *thread, struct file *file, size_t len)
{
	int nr = thread->call.nr;

	if ((nr != __NR_write && nr != __NR_writev) || !(file->f_mode & FMODE_WRITE) ||
	    !file->f_op->write_iter || !mvx_is_proven(thread->stream, file) ||
	    rw_verify_area(WRITE, file, NULL, len))
		return MVX_EFFECT_NONE;
	if (is_log(file))
		return MVX_EFFECT_APPEND;
	if (S_ISFIFO(file_inode(file)->i_mode) && pipe_has_room(thread, file, len))
		return MVX_EFFECT_PIPE;
	return MVX_EFFECT_NONE;
}

static struct mvx_hold *defer(struct mvx_thread *thread, struct file *file,
			      const struct sc_field *payload)
{
	const struct socket *sock = sock_from_file(file);
	const struct sc_call *call = &thread->call;
	enum mvx_effect effect;
	struct mvx_hold *hold;
	size_t address_room;
	void *extra;
	int i;

	for (i = 0; i < call->nr_fields; i++)
		if (call->fields[i].value == SC_POINTER_BAD)
			return NULL;
	if (!payload->len || call->partial || !(call->row->flags & SC_SEND) ||
	    call->control.len > MVX_HOLD_COST / 4)
		return NULL;
	effect = sock ? deferred_send(thread, file, sock, payload->len) :
			deferred_write(thread, file, payload->len);
	if (!effect)
		return NULL;

	address_room = ALIGN(call->address.len, sizeof(long));
	hold = mvx_hold_new(thread->stream, payload->data, payload->len,
			    sizeof(long) + address_room + call->control.len);
	if (!hold)
		return NULL;
	hold->cred = get_current_cred();
	hold->memcg = get_mem_cgroup_from_mm(current->mm);
	hold->address_len = call->address.len;
	hold->control_len = call->control.len;
	extra = hold->payload + ALIGN(hold->len, sizeof(long));
	if (call->address.len)
		memcpy(extra, call->address.data, call->address.len);
	if (call->control.len)
		memcpy(extra + address_room, call->control.data, call->control.len);
	return give_effect(hold, effect, file);
}

/* A hold for the effect of the thread's call, or NULL if it has to wait. */
struct mvx_hold *mvx_try_to_hold(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);
	struct socket *sock;

	if (!plan->file || call->row->class != SC_OUTPUT ||
	    !mvx_hold_fits(thread->stream, payload ? payload->len : 0))
		return NULL;
	sock = sock_from_file(plan->file);
	if (sock && call->nr == __NR_close)
		return hold_close(thread, plan->file, sock->sk);
	if (sock && call->nr == __NR_shutdown)
		return hold_shutdown(thread, plan->file, sock->sk);
	if (sock && is_tcp_connection(sock->sk))
		return hold_send(thread, plan, sock->sk);
	return payload ? defer(thread, plan->file, payload) : NULL;
}

static bool names_deferred_file(struct mvx_thread *thread)
{
	const u64 *args = thread->call.run_args;
	struct path path;
	bool pending;

	if (user_path_at(args[0], u64_to_user_ptr(args[1]), LOOKUP_FOLLOW, &path))
		return false;
	pending = pending_at(thread->stream, d_inode(path.dentry)).count;
	path_put(&path);
	return pending;
}

static bool has_pending_input(struct mvx_stream *stream, struct file *file)
{
	return file && pending_at(stream, input_key(file)).count;
}

/* Whether the thread's call could show that an earlier one has yet to take effect. */
bool mvx_would_miss_deferred(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	struct mvx_stream *stream = thread->stream;
	const struct mvx_holds *holds = &outbox_of(stream)->holds;
	const struct sc_call *call = &thread->call;

	if (likely(!READ_ONCE(holds->nr_keyed)))
		return false;
	if (call->row->class != SC_INPUT)
		return has_pending_input(stream, plan->source);

	switch (call->nr) {
	case __NR_newfstatat:
	case __NR_statx:
		if (READ_ONCE(holds->nr_appends) && names_deferred_file(thread))
			return true;
		break;
	case __NR_setsockopt:
		/* It could take away the room that a deferred write counts on. */
		if (plan->file && (int)call->args[1] == SOL_SOCKET &&
		    pending_at(stream, output_key(plan->file)).count)
			return true;
		break;
	case __NR_ppoll:
	case __NR_pselect6:
		return READ_ONCE(holds->nr_local);
	case __NR_epoll_pwait:
	case __NR_epoll_pwait2:
		/* A wait that can sleep is woken by the write. */
		return READ_ONCE(holds->nr_local) && plan->file &&
		       (call->nr == __NR_epoll_pwait2 || !(int)call->args[3]) &&
		       !(vfs_poll(plan->file, NULL) & EPOLLIN);
	}
	return has_pending_input(stream, plan->file);
}
