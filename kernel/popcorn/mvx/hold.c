// SPDX-License-Identifier: GPL-2.0
/*
 * Held output. A send on a TCP socket returns at once, but its bytes stay in the
 * socket's queue until the follower agrees. If it never does, the connection is
 * reset and they never leave.
 */

#include <linux/file.h>
#include <linux/slab.h>
#include <net/tcp_hold.h>

#include "hold.h"

/**
 * struct mvx_hold - what waits for one call to be confirmed
 * @node: in the stream's list.
 * @position: the end of the call's record.
 * @sk: a socket whose output is held, or NULL.
 * @gate: its side of the hold.
 * @file: a file whose close is held, or NULL.
 * @len: of @payload.
 * @payload: what the record has only a digest of. A report needs it to say
 *	     where the variants differ.
 */
struct mvx_hold {
	struct list_head node;
	u64 position;
	struct sock *sk;
	struct tcp_hold gate;
	struct file *file;
	u32 len;
	u8 payload[] __counted_by(len);
};

static u32 kept_length(const struct sc_field *payload)
{
	return payload && mvx_is_digested(payload) ? payload->len : 0;
}

/* Only the thread that has the turn adds holds, so the answer stays true. */
bool mvx_hold_fits(const struct mvx_stream *stream, const struct sc_field *payload)
{
	return READ_ONCE(stream->out.held_bytes) + kept_length(payload) +
	       MVX_HOLD_COST <= MVX_MAX_HELD_BYTES;
}

/* @payload may be NULL. */
struct mvx_hold *mvx_hold_new(const struct sc_field *payload)
{
	u32 len = kept_length(payload);
	struct mvx_hold *hold;

	hold = kvmalloc(struct_size(hold, payload, len),
			GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!hold)
		return NULL;
	*hold = (struct mvx_hold){ .len = len };
	if (len)
		memcpy(hold->payload, payload->data, len);
	return hold;
}

void mvx_hold_free(struct mvx_hold *hold)
{
	if (!hold)
		return;
	if (hold->sk)
		sock_put(hold->sk);
	/*
	 * At once, since a call that waited may depend on this close. But another
	 * process may have made it linger since, and the receiver must not wait.
	 */
	if (hold->file && sock_flag(sock_from_file(hold->file)->sk, SOCK_LINGER))
		fput(hold->file);
	else if (hold->file)
		__fput_sync(hold->file);
	kvfree(hold);
}

/* Kernel TLS and socket maps replace sendmsg, and queue bytes elsewhere. */
bool mvx_can_hold_output(const struct socket *sock)
{
	const struct sock *sk = sock->sk;

	return sk_is_tcp(sk) && READ_ONCE(sk->sk_prot)->sendmsg == tcp_sendmsg &&
	       (BIT(inet_sk_state_load(sk)) & (TCPF_ESTABLISHED | TCPF_CLOSE_WAIT)) &&
	       !tcp_sk(sk)->repair;
}

void mvx_hold_output(struct mvx_hold *hold, const struct socket *sock)
{
	sock_hold(sock->sk);
	hold->sk = sock->sk;
}

void mvx_hold_file(struct mvx_hold *hold, struct file *file)
{
	hold->file = get_file(file);
}

void mvx_hold_place(struct mvx_stream *stream, struct mvx_hold *hold, u64 position)
{
	struct mvx_outbox *out = &stream->out;

	lockdep_assert_held(&stream->lock);
	if (hold->sk) {
		lock_sock(hold->sk);
		tcp_hold_place(hold->sk, &hold->gate);
		release_sock(hold->sk);
	}
	hold->position = position;
	list_add_tail(&hold->node, &out->holds);
	WRITE_ONCE(out->held_bytes, out->held_bytes + hold->len + MVX_HOLD_COST);
}

void mvx_holds_release(struct mvx_stream *stream, u64 position)
{
	struct mvx_outbox *out = &stream->out;
	struct mvx_hold *hold, *next;

	lockdep_assert_held(&stream->lock);
	list_for_each_entry_safe(hold, next, &out->holds, node) {
		if (hold->position > position)
			break;
		if (hold->sk) {
			lock_sock(hold->sk);
			tcp_hold_release(hold->sk, &hold->gate);
			release_sock(hold->sk);
		}
		list_del(&hold->node);
		WRITE_ONCE(out->held_bytes, out->held_bytes - hold->len - MVX_HOLD_COST);
		mvx_hold_free(hold);
	}
}

/* A send that is still under way finds its socket closed. */
void mvx_holds_discard(struct mvx_stream *stream)
{
	struct mvx_hold *hold;

	lockdep_assert_held(&stream->lock);
	list_for_each_entry(hold, &stream->out.holds, node)
		if (hold->sk)
			tcp_abort(hold->sk, ECONNABORTED);
	mvx_holds_release(stream, U64_MAX);
}

struct sc_bytes mvx_held_payload(struct mvx_stream *stream, u64 position)
{
	struct mvx_hold *hold;

	lockdep_assert_held(&stream->lock);
	list_for_each_entry(hold, &stream->out.holds, node)
		if (hold->position == position)
			return (struct sc_bytes){ hold->payload, hold->len };
	return (struct sc_bytes){};
}
