// SPDX-License-Identifier: GPL-2.0
/* A send on a Unix connection, or a UDP datagram, is deferred while its socket has room. */

#include <net/ipv6.h>
#include <net/udp.h>

#include "mvx/hold/connection.h"
#include "mvx/hold/kinds.h"
#include "mvx/hold/write.h"
#include "mvx/tolerate/relaxed.h"

/* More than the socket's buffer will hold once @count sends of @bytes in all are made. */
static size_t buffer_use(const struct sock *sk, unsigned int count, size_t bytes)
{
	return sk_wmem_alloc_get(sk) + count * SZ_1K + 2 * bytes;
}

static bool has_room(const struct sock *sk, size_t use)
{
	return !READ_ONCE(sk->sk_err) && !(READ_ONCE(sk->sk_shutdown) & SEND_SHUTDOWN) &&
	       use < READ_ONCE(sk->sk_sndbuf);
}

static long send_held(struct mvx_hold *hold, unsigned int flags)
{
	struct msghdr msg = { .msg_flags = flags | MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vec = mvx_unwritten(hold);
	struct sockaddr_storage name;

	if (hold->address_len) {
		msg.msg_name = memcpy(&name, mvx_held_address(hold), hold->address_len);
		msg.msg_namelen = hold->address_len;
	}
	if (hold->control_len) {
		msg.msg_control = mvx_held_control(hold);
		msg.msg_controllen = hold->control_len;
	}
	return kernel_sendmsg(sock_from_file(hold->file), &msg, &vec, 1, vec.iov_len);
}

static long socket_write(struct mvx_hold *hold)
{
	return send_held(hold, 0);
}

static bool wants_credentials(const struct socket *sock)
{
	return !sock || test_bit(SOCK_PASSCRED, &sock->flags) ||
	       test_bit(SOCK_PASSPIDFD, &sock->flags);
}

/* It could be told that the worker wrote, or get SIGIO late. One not accepted yet may ask. */
static bool peer_could_tell(struct sock *peer)
{
	bool could;

	unix_state_lock(peer);
	could = wants_credentials(peer->sk_socket) || sock_flag(peer, SOCK_FASYNC);
	unix_state_unlock(peer);
	return could;
}

static struct mvx_hold *unix_claim(const struct mvx_output *output)
{
	struct sock *sk = mvx_output_sock(output), *peer = sk ? mvx_unix_peer(sk) : NULL;
	struct mvx_backlog ahead;
	struct mvx_hold *hold;
	size_t use;

	if (!peer || !mvx_is_deferrable(output) || !mvx_is_plain_write(output->call) ||
	    wants_credentials(sk->sk_socket) || peer_could_tell(peer) ||
	    mvx_send_must_wait(output, sk))
		return NULL;
	ahead = mvx_backlog_at(output->holds, mvx_peer_key(sk));
	use = buffer_use(sk, ahead.count + 1, ahead.bytes + output->payload->len);
	if (!has_room(sk, use) || !mvx_may_count_on_room(output, mvx_peer_key(sk), true))
		return NULL;

	hold = mvx_defer(output, mvx_peer_key(sk));
	if (!hold)
		return NULL;
	hold->from.key = mvx_key(output->file);
	/* A Unix socket polls as writable until a quarter of its buffer is used. */
	hold->from.shows = 4 * use > READ_ONCE(sk->sk_sndbuf);
	return hold;
}

const struct mvx_hold_kind mvx_hold_unix = {
	.claim = unix_claim,
	.write = socket_write,
	.replaces_call = true,
};

/* A socket of these kinds hears at once that a local port is closed. */
static bool hears_of_errors(const struct sock *sk)
{
	return READ_ONCE(sk->sk_state) == TCP_ESTABLISHED || inet_test_bit(RECVERR, sk) ||
	       inet_test_bit(RECVERR6, sk);
}

/* Finding the route does not find that a datagram is too large for it. */
static bool may_be_too_large(const struct mvx_output *output, const struct sock *sk)
{
	const struct ipv6_pinfo *ipv6 = sk->sk_family == AF_INET6 ? inet6_sk(sk) : NULL;
	u32 len = output->payload->len;

	if (len > MVX_MAX_DEFERRED_DATAGRAM || READ_ONCE(udp_sk(sk)->gso_size))
		return true;
	/* Control data can forbid fragments too. Every route takes this much whole. */
	return len > SZ_512 &&
	       (output->call->control.len || inet_test_bit(DONTFRAG, sk) ||
		READ_ONCE(inet_sk(sk)->pmtudisc) >= IP_PMTUDISC_DO ||
		(ipv6 && READ_ONCE(ipv6->pmtudisc) >= IPV6_PMTUDISC_DO));
}

static struct mvx_hold *udp_claim(const struct mvx_output *output)
{
	const struct sockaddr_in *address = output->call->address.data;
	struct sock *sk = mvx_output_sock(output);
	struct mvx_hold *hold;
	unsigned long to;

	if (!sk || !sk_is_udp(sk) || output->call->address.len < sizeof(*address) ||
	    !mvx_is_deferrable(output) || may_be_too_large(output, sk) ||
	    udp_test_bit(CORK, sk) || READ_ONCE(udp_sk(sk)->pending) || hears_of_errors(sk) ||
	    !mvx_is_proven(output->holds, output->file))
		return NULL;
	/* Any of the stream's holds may be this socket's. Each counts for half a KiB. */
	if (!has_room(sk, buffer_use(sk, 1, READ_ONCE(output->holds->bytes) + output->payload->len)))
		return NULL;
	/* The port is at the same place in an IPv6 address. */
	to = mvx_port_key(IPPROTO_UDP, ntohs(address->sin_port), 0);
	hold = mvx_backlog_at(output->holds, to).foreign ? NULL : mvx_defer(output, to);
	if (!hold)
		return NULL;
	hold->from.key = mvx_key(output->file);

	/* This finds the route, and so any fault in the address, and sends nothing. */
	if (send_held(hold, MSG_PROBE) >= 0)
		return hold;
	mvx_hold_free(hold);
	return NULL;
}

const struct mvx_hold_kind mvx_hold_udp = {
	.claim = udp_claim,
	.write = socket_write,
	.replaces_call = true,
	.lossy = true,
};
