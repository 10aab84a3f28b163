// SPDX-License-Identifier: GPL-2.0
/* The end of a connection: a close keeps its file open, and a shutdown is made later. */

#include <linux/file.h>
#include <linux/security.h>

#include "mvx/hold/connection.h"
#include "mvx/hold/kinds.h"
#include "syscall/native.h"

static bool is_local(const struct sock *sk)
{
	return !sk_is_tcp(sk) || mvx_may_be_loopback(sk);
}

/* The end must follow what other streams have sent, in either direction. */
static struct mvx_hold *hold_end(const struct mvx_output *output, const struct sock *sk)
{
	struct mvx_holds *holds = output->holds;
	struct mvx_hold *hold;

	if (mvx_any_pending(holds) && (mvx_backlog_at(holds, mvx_peer_key(sk)).foreign ||
				       mvx_backlog_at(holds, mvx_key(output->file)).foreign))
		return NULL;
	hold = mvx_hold_payload(holds, NULL);
	if (hold)
		hold->file = get_file(output->file);
	return hold;
}

/*
 * The file outlives the descriptor, which must not show: a listener would go on
 * accepting, lingering would block, and epoll would go on reporting it.
 */
static struct mvx_hold *close_claim(const struct mvx_output *output)
{
	struct sock *sk = mvx_output_sock(output);
	struct file *file = output->file;
	struct mvx_hold *hold;

	if (!sk || output->call->row->action != SC_DO_CLOSE || sock_flag(sk, SOCK_LINGER) ||
	    !(sk_is_tcp(sk) ? inet_sk_state_load(sk) != TCP_LISTEN : !!mvx_unix_peer(sk)))
		return NULL;
	if (READ_ONCE(file->f_ep) && mvx_is_sole_user(output, mvx_peer_key(sk)))
		sc_epoll_remove(output->epoll_fd, output->call->args[0]);
	if (READ_ONCE(file->f_ep))
		return NULL;
	mvx_note_unpolled(output->holds->pending, file);

	hold = hold_end(output, sk);
	if (hold && is_local(sk))
		hold->to = (struct mvx_hold_end){ mvx_peer_key(sk), .shows = true };
	return hold;
}

/*
 * At once, since a call that waited may depend on this close. But another process
 * may have made it linger since, and the link's receiver must not wait.
 */
static void close_release(struct mvx_hold *hold)
{
	if (!sock_flag(sock_from_file(hold->file)->sk, SOCK_LINGER))
		__fput_sync(xchg(&hold->file, NULL));
}

const struct mvx_hold_kind mvx_hold_close = {
	.claim = close_claim,
	.release = close_release,
	.ends = true,
};

static struct mvx_hold *shutdown_claim(const struct mvx_output *output)
{
	struct sock *sk = mvx_output_sock(output);
	struct mvx_hold *hold;

	if (!sk || output->call->row->action != SC_DO_SHUTDOWN ||
	    (int)output->call->args[1] != SHUT_WR ||
	    !(mvx_is_tcp_connection(sk) || mvx_unix_peer(sk)) ||
	    security_socket_shutdown(sock_from_file(output->file), SHUT_WR))
		return NULL;
	hold = hold_end(output, sk);
	if (!hold)
		return NULL;
	hold->to = (struct mvx_hold_end){ mvx_peer_key(sk), .shows = is_local(sk) };
	/* It wakes the socket's own waiters, as a remote peer's answer would in any case. */
	if (is_local(sk))
		hold->from = (struct mvx_hold_end){ mvx_key(output->file), .shows = true };
	return hold;
}

static void shutdown_release(struct mvx_hold *hold)
{
	kernel_sock_shutdown(sock_from_file(hold->file), SHUT_WR);
}

const struct mvx_hold_kind mvx_hold_shutdown = {
	.claim = shutdown_claim,
	.release = shutdown_release,
	.replaces_call = true,
	.ends = true,
};
