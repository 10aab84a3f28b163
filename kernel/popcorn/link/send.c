// SPDX-License-Identifier: GPL-2.0
/*
 * Sending. The caller writes to the socket itself, since waking a worker costs
 * as much as the send. Only what the socket refuses is copied to the backlog.
 */

#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uio.h>
#include <net/sock.h>

#include "link/internal.h"
#include "link/wire.h"

/* Small enough for kmalloc(): vmalloc() fails in a task that is being killed. */
#define CHUNK_SIZE	SZ_16K

/* The bytes from @start to @end of @data are unsent. */
struct chunk {
	struct list_head node;
	u32 start;
	u32 end;
	u8 data[];
};

#define CHUNK_CAPACITY	(CHUNK_SIZE - sizeof(struct chunk))

/* Returns how many bytes the socket took. */
static size_t socket_write(struct link *link, const struct kvec *vec, size_t nr, size_t len)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	int ret;

	lockdep_assert_held(&link->lock);
	iov_iter_kvec(&msg.msg_iter, ITER_SOURCE, vec, nr, len);
	/* The socket is not the caller's, so the caller's LSM policy has no say. */
	ret = READ_ONCE(link->sock->ops)->sendmsg(link->sock, &msg, len);
	if (likely(ret >= 0))
		return ret;

	switch (ret) {
	case -EAGAIN:
	case -ENOMEM:
	case -ENOBUFS:
	/* Kernel TLS gives up waiting for its own lock if a signal is pending. */
	case -EINTR:
	case -ERESTARTSYS:
		break;
	case -ECONNRESET:
	case -EPIPE:
		link_fail_locked(link, LINK_CAUSE_CLOSED);
		break;
	default:
		link_fail_locked(link, "sending failed (%pe)", ERR_PTR(ret));
	}
	return 0;
}

static struct chunk *backlog_tail_with_room(struct link *link)
{
	struct chunk *chunk;

	if (!list_empty(&link->backlog)) {
		chunk = list_last_entry(&link->backlog, struct chunk, node);
		if (chunk->end < CHUNK_CAPACITY)
			return chunk;
	}

	chunk = kmalloc(CHUNK_SIZE, GFP_KERNEL | __GFP_NOWARN);
	if (chunk) {
		chunk->start = 0;
		chunk->end = 0;
		list_add_tail(&chunk->node, &link->backlog);
	}
	return chunk;
}

static void backlog_append(struct link *link, struct iov_iter *from)
{
	lockdep_assert_held(&link->lock);
	if (link->backlog_len + iov_iter_count(from) > LINK_MAX_BACKLOG) {
		link_fail_locked(link, "more than %u MiB waited to be sent",
				 LINK_MAX_BACKLOG / SZ_1M);
		return;
	}

	while (iov_iter_count(from)) {
		struct chunk *chunk = backlog_tail_with_room(link);
		size_t len;

		if (!chunk) {
			link_fail_locked(link, "no memory to keep a message");
			return;
		}
		len = copy_from_iter(chunk->data + chunk->end, CHUNK_CAPACITY - chunk->end, from);
		chunk->end += len;
		WRITE_ONCE(link->backlog_len, link->backlog_len + len);
	}
}

/* Returns whether the socket took a whole chunk, and so may take another. */
static bool backlog_send_chunk(struct link *link)
{
	struct chunk *chunk;
	struct kvec vec;
	size_t sent;

	guard(mutex)(&link->lock);
	chunk = list_first_entry_or_null(&link->backlog, struct chunk, node);
	if (!chunk || !link->up)
		return false;

	vec.iov_base = chunk->data + chunk->start;
	vec.iov_len = chunk->end - chunk->start;
	sent = socket_write(link, &vec, 1, vec.iov_len);
	chunk->start += sent;
	WRITE_ONCE(link->backlog_len, link->backlog_len - sent);
	if (chunk->start < chunk->end)
		return false;

	list_del(&chunk->node);
	kfree(chunk);
	return true;
}

static void backlog_drain(struct work_struct *work)
{
	struct link *link = container_of(work, struct link, drain);

	while (backlog_send_chunk(link)) {
		link_wake_line(link);
		cond_resched();
	}
}

static int socket_has_space(struct wait_queue_entry *wait, unsigned int mode, int sync, void *key)
{
	struct link *link = container_of(wait, struct link, space_wait);

	if (key_to_poll(key) & EPOLLOUT)
		queue_work(link_workqueue, &link->drain);
	return 0;
}

void link_send(struct link *link, enum link_channel channel, u16 type,
	       const void *data, u32 len)
{
	static const u8 padding[LINK_FRAME_ALIGN];
	struct link_frame frame = {
		.len = cpu_to_le32(len),
		.type = cpu_to_le16(type),
		.channel = channel,
	};
	size_t size = link_frame_size(len), sent = 0;
	const struct kvec vec[] = {
		{ &frame, sizeof(frame) },
		{ (void *)data, len },
		{ (void *)padding, size - sizeof(frame) - len },
	};
	struct iov_iter rest;
	bool direct;

	guard(mutex)(&link->lock);
	if (WARN_ON_ONCE(len > LINK_MAX_PAYLOAD))
		link_fail_locked(link, "a message of %u bytes is too long to send", len);
	if (!link->up)
		return;

	WRITE_ONCE(link->load, READ_ONCE(link->load) + size);
	direct = list_empty(&link->backlog);
	if (likely(direct))
		sent = socket_write(link, vec, ARRAY_SIZE(vec), size);
	if (likely(sent == size) || !link->up)
		return;

	/* Kernel TLS can leave an iterator beyond what it reports as sent. */
	iov_iter_kvec(&rest, ITER_SOURCE, vec, ARRAY_SIZE(vec), size);
	iov_iter_advance(&rest, sent);
	backlog_append(link, &rest);
	/* The socket reports space only if space was what it lacked. */
	if (direct)
		queue_work(link_workqueue, &link->drain);
}

size_t link_backlog(const struct link *link)
{
	return READ_ONCE(link->backlog_len);
}

void link_sender_start(struct link *link)
{
	INIT_LIST_HEAD(&link->backlog);
	spin_lock_init(&link->line_lock);
	INIT_LIST_HEAD(&link->line);
	INIT_WORK(&link->drain, backlog_drain);
	init_waitqueue_func_entry(&link->space_wait, socket_has_space);
	add_wait_queue(&link->sock->wq.wait, &link->space_wait);
}

/* The link is down, so nobody adds to the backlog once the lock has been free. */
void link_sender_stop(struct link *link)
{
	struct chunk *chunk, *next;

	scoped_guard(mutex, &link->lock) {
		list_for_each_entry_safe(chunk, next, &link->backlog, node)
			kfree(chunk);
		INIT_LIST_HEAD(&link->backlog);
	}
	remove_wait_queue(&link->sock->wq.wait, &link->space_wait);
	cancel_work_sync(&link->drain);
}
