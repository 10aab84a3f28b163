// SPDX-License-Identifier: GPL-2.0
/* The life of a link: taking over a socket, watching the peer, going down. */

#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/slab.h>
#include <linux/tcp.h>
#include <net/sock.h>
#include <net/tls.h>
#include <uapi/linux/popcorn.h>

#include "link/internal.h"
#include "link/wire.h"

#define LINK_LOCK_SUBCLASS	(SINGLE_DEPTH_NESTING + 1)

static_assert(LINK_ISA_AARCH64 == POPCORN_ISA_AARCH64);
static_assert(LINK_ISA_X86_64 == POPCORN_ISA_X86_64);

const char *link_isa_name(enum link_isa isa)
{
	return isa == LINK_ISA_AARCH64 ? "aarch64" : "x86-64";
}

int link_node(const struct link *link)
{
	return link->node;
}

enum link_isa link_isa(const struct link *link)
{
	return link->isa;
}

bool link_is_up(const struct link *link)
{
	return READ_ONCE(link->up);
}

unsigned long link_silence(const struct link *link)
{
	unsigned long heard = READ_ONCE(link->heard);
	unsigned long now = jiffies;

	return time_after(now, heard) ? now - heard : 0;
}

void link_hold(struct link *link)
{
	refcount_inc(&link->refs);
}

void link_put(struct link *link)
{
	if (refcount_dec_and_test(&link->refs))
		kfree(link);
}

void link_mark_unused(struct link *link)
{
	atomic_inc(&link->unused_refs);
}

void link_put_unused(struct link *link)
{
	atomic_dec(&link->unused_refs);
	link_put(link);
}

static __printf(2, 0) void link_vfail(struct link *link, const char *fmt, va_list args)
{
	lockdep_assert_held(&link->lock);
	if (!link->up)
		return;
	vsnprintf(link->cause, sizeof(link->cause), fmt, args);
	WRITE_ONCE(link->up, false);
	/* This wakes the receiver thread, which does the rest. */
	kernel_sock_shutdown(link->sock, SHUT_RDWR);
}

void link_fail_locked(struct link *link, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	link_vfail(link, fmt, args);
	va_end(args);
}

/* Takes the link down. The first cause is the one that is reported. */
void link_fail(struct link *link, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	mutex_lock(&link->lock);
	link_vfail(link, fmt, args);
	mutex_unlock(&link->lock);
	va_end(args);
}

static void link_heartbeat(struct work_struct *work)
{
	struct link *link = container_of(to_delayed_work(work), struct link, heartbeat);
	unsigned long period = msecs_to_jiffies(LINK_HEARTBEAT_MS);

	/* Counting beats keeps a pause of this node from looking like silence. */
	if (link_silence(link) <= 2 * period)
		link->silent_beats = 0;
	else
		link->silent_beats++;

	if (link->silent_beats + 2 > LINK_IDLE_TIMEOUT_MS / LINK_HEARTBEAT_MS &&
	    refcount_read(&link->refs) == 1 + atomic_read(&link->unused_refs)) {
		link_fail(link, "the peer was silent for %lu s", link_silence(link) / HZ);
		return;
	}

	link_measure_lag(link);
	/* A socket that was short of memory gives no sign when that has passed. */
	if (READ_ONCE(link->backlog_len))
		queue_work(link_workqueue, &link->drain);
	else
		link_send(link, LINK_CHANNEL_LINK, LINK_MESSAGE_HEARTBEAT, NULL, 0);
	queue_delayed_work(link_workqueue, &link->heartbeat, period);
}

static int link_thread(void *data)
{
	struct link *link = data;

	queue_delayed_work(link_workqueue, &link->heartbeat, 0);
	link_receive(link);

	cancel_delayed_work_sync(&link->heartbeat);
	link_sender_stop(link);
	sockfd_put(link->sock);
	link_report_down(link);
	link_tell_clients_down(link);
	kthread_complete_and_exit(&link->finished, 0);
}

/* Returns whether the socket is encrypted, or an error if it cannot be a link. */
static int link_check_socket(struct sock *sk)
{
	const struct tcp_ulp_ops *ulp;
	const struct tls_context *tls;

	lockdep_assert(lockdep_sock_is_held(sk));
	if (!sk_is_tcp(sk))
		return -EPROTOTYPE;
	if (sk->sk_state != TCP_ESTABLISHED)
		return -ENOTCONN;

	ulp = inet_csk(sk)->icsk_ulp_ops;
	if (!ulp)
		return false;
	if (strcmp(ulp->name, "tls"))
		return -EPROTOTYPE;
	tls = tls_get_ctx(sk);
	if (tls->tx_conf == TLS_BASE || tls->rx_conf == TLS_BASE)
		return -ENOKEY;
	return true;
}

/*
 * A page fault may send on a link, while other sockets fault with their locks
 * held. No user memory goes through a link's socket, so tell lockdep that its
 * locks differ. A key of the module's own would not last as long as the socket.
 */
static void link_reclassify_socket(struct sock *sk, bool encrypted)
{
	lockdep_set_subclass(&sk->sk_lock, LINK_LOCK_SUBCLASS);
	if (encrypted)
		lockdep_set_subclass(&tls_get_ctx(sk)->tx_lock, LINK_LOCK_SUBCLASS);
}

static int link_adopt_socket(struct link *link, bool may_be_plain)
{
	struct sock *sk = link->sock->sk;
	int ret;

	lock_sock(sk);
	ret = link_check_socket(sk);
	if (!ret && !may_be_plain)
		ret = -ENOKEY;
	/* Any task may send, even one that is exiting or inside another send. */
	if (ret >= 0)
		sk->sk_use_task_frag = false;
	release_sock(sk);
	if (ret < 0)
		return ret;

	link->encrypted = ret;
	link_reclassify_socket(sk, link->encrypted);
	tcp_sock_set_nodelay(sk);
	return 0;
}

/*
 * The link can send at once. The caller wakes @receiver when it is ready for
 * the link to receive and to go down, and must do so before link_destroy().
 */
struct link *link_create(int fd, int node, enum link_isa isa, bool may_be_plain,
			 struct task_struct **receiver)
{
	struct link *link;
	int err;

	link = kzalloc(sizeof(*link), GFP_KERNEL);
	if (!link)
		return ERR_PTR(-ENOMEM);

	link->sock = sockfd_lookup(fd, &err);
	if (!link->sock)
		goto err_free;
	err = link_adopt_socket(link, may_be_plain);
	if (err)
		goto err_put_socket;

	*receiver = kthread_create(link_thread, link, "popcorn-link/%d", node);
	if (IS_ERR(*receiver)) {
		err = PTR_ERR(*receiver);
		goto err_put_socket;
	}

	refcount_set(&link->refs, 1);
	link->node = node;
	link->isa = isa;
	link->up = true;
	link->heard = jiffies;
	mutex_init(&link->lock);
	init_completion(&link->finished);
	INIT_DELAYED_WORK(&link->heartbeat, link_heartbeat);
	link_sender_start(link);
	return link;

err_put_socket:
	sockfd_put(link->sock);
err_free:
	kfree(link);
	return ERR_PTR(err);
}

/* Returns once the clients know that the link is down, and drops the first reference. */
void link_destroy(struct link *link, const char *cause)
{
	link_fail(link, "%s", cause);
	wait_for_completion(&link->finished);
	link_put(link);
}
