/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of link/ share. */
#ifndef _POPCORN_LINK_INTERNAL_H
#define _POPCORN_LINK_INTERNAL_H

#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/net.h>
#include <linux/refcount.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "link/link.h"

#define LINK_CAUSE_SIZE		96
#define LINK_CAUSE_CLOSED	"the peer closed the connection"

/**
 * struct link - one connection to a peer
 * @refs: one for the list of nodes, and one for each holder.
 * @unused_refs: how many of those holders have no more use for it.
 * @node: the peer's id.
 * @isa: the peer's ISA.
 * @encrypted: the socket has kernel TLS on it.
 * @lock: orders messages. Guards @up, @cause and the backlog.
 * @up: cleared once. Whoever sees it set under @lock may use @sock.
 * @cause: why the link went down; fixed once @up is clear.
 * @sock: the connection, which the receiver thread releases as it ends.
 * @backlog: chunks of bytes that the socket has not taken yet.
 * @backlog_len: how many bytes they hold.
 * @line_lock: guards the next two.
 * @line: the tasks that wait for room.
 * @reserved: the bytes that those before them are about to send.
 * @load: the bytes sent since the last ping.
 * @pinged: when the ping was sent that has no answer yet, or 0.
 * @lag: how long the last answer took.
 * @space_wait: on the socket's wait queue, to start @drain.
 * @drain: sends the backlog.
 * @heartbeat: sends heartbeats and watches for the peer's.
 * @silent_beats: how many heartbeats in a row found the peer silent.
 * @heard: when the last byte came, in jiffies.
 * @finished: the receiver thread has left the module's code.
 */
struct link {
	refcount_t refs;
	atomic_t unused_refs;
	int node;
	enum link_isa isa;
	bool encrypted;

	struct mutex lock;	/* see above */
	bool up;
	char cause[LINK_CAUSE_SIZE];
	struct socket *sock;
	struct list_head backlog;
	size_t backlog_len;

	spinlock_t line_lock;	/* see above */
	struct list_head line;
	size_t reserved;
	size_t load;
	unsigned long pinged;
	unsigned long lag;
	struct wait_queue_entry space_wait;
	struct work_struct drain;
	struct delayed_work heartbeat;
	unsigned int silent_beats;
	unsigned long heard;
	struct completion finished;
};

extern struct workqueue_struct *link_workqueue;

/* connection.c */
struct link *link_create(int fd, int node, enum link_isa isa, bool may_be_plain,
			 struct task_struct **receiver);
void link_destroy(struct link *link, const char *cause);
__printf(2, 3) void link_fail(struct link *link, const char *fmt, ...);
__printf(2, 3) void link_fail_locked(struct link *link, const char *fmt, ...);

/* flow.c */
void link_wake_line(struct link *link);
void link_measure_lag(struct link *link);
int link_receive_own(struct link *link, u16 type, const void *data, u32 len);

/* nodes.c */
void link_report_down(const struct link *link);

/* receive.c */
void link_receive(struct link *link);
void link_tell_clients_down(struct link *link);

/* send.c */
void link_sender_start(struct link *link);
void link_sender_stop(struct link *link);

#endif /* _POPCORN_LINK_INTERNAL_H */
