/* SPDX-License-Identifier: GPL-2.0 */
/* What the kinds of hold know about connected sockets. */
#ifndef _POPCORN_MVX_HOLD_CONNECTION_H
#define _POPCORN_MVX_HOLD_CONNECTION_H

#include <net/af_unix.h>

#include "mvx/hold/pending.h"

/* Kernel TLS and socket maps replace sendmsg, and queue bytes elsewhere. */
static inline bool mvx_is_tcp_connection(const struct sock *sk)
{
	return sk_is_tcp(sk) && READ_ONCE(sk->sk_prot)->sendmsg == tcp_sendmsg &&
	       (BIT(inet_sk_state_load(sk)) & (TCPF_ESTABLISHED | TCPF_CLOSE_WAIT)) &&
	       !tcp_sk(sk)->repair;
}

/* The other end of a Unix connection, which stays for as long as it does; or NULL. */
static inline struct sock *mvx_unix_peer(const struct sock *sk)
{
	if (sk->sk_family != AF_UNIX || sk->sk_type == SOCK_DGRAM)
		return NULL;
	/* connect() sets the state first, and the peer after a barrier. */
	return smp_load_acquire(&unix_sk(sk)->peer);
}

/* The key of the other end of either kind of connection. */
static inline unsigned long mvx_peer_key(const struct sock *sk)
{
	if (sk_is_tcp(sk))
		return mvx_port_key(IPPROTO_TCP, ntohs(sk->sk_dport), sk->sk_num);
	return (unsigned long)mvx_unix_peer(sk);
}

/* Whether a send would overtake another stream's, or miss that the connection has ended. */
static inline bool mvx_send_must_wait(const struct mvx_output *output, const struct sock *sk)
{
	struct mvx_backlog ahead;

	if (likely(!mvx_any_pending(output->holds)))
		return false;
	ahead = mvx_backlog_at(output->holds, mvx_peer_key(sk));
	return ahead.ends || ahead.foreign ||
	       mvx_backlog_at(output->holds, mvx_key(output->file)).ends;
}

/* The socket of @output, or NULL. */
static inline struct sock *mvx_output_sock(const struct mvx_output *output)
{
	const struct socket *sock = sock_from_file(output->file);

	return sock ? sock->sk : NULL;
}

#endif /* _POPCORN_MVX_HOLD_CONNECTION_H */
