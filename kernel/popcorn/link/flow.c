// SPDX-License-Identifier: GPL-2.0
/*
 * A link under load. Senders of much wait in line while the backlog is full, so that it
 * stays short, and a sender of little never waits behind much. The time that messages
 * still spend in queues is measured, so that no timeout blames a process for it.
 */

#include <linux/sched/signal.h>

#include "link/internal.h"
#include "link/wire.h"

/* A waiter looks this often for a reason to give up. */
#define RECHECK_MS	100
/* Less than this in one beat delays nothing. */
#define LIGHT_LOAD	SZ_64K

struct waiter {
	struct list_head node;
	struct task_struct *task;
};

static bool has_room(const struct link *link)
{
	return READ_ONCE(link->backlog_len) + READ_ONCE(link->reserved) < LINK_FULL_BACKLOG;
}

bool link_is_congested(const struct link *link)
{
	return !has_room(link) || !list_empty(&link->line);
}

static void wake_first(struct link *link)
{
	struct waiter *first = list_first_entry_or_null(&link->line, struct waiter, node);

	lockdep_assert_held(&link->line_lock);
	if (first && has_room(link))
		wake_up_process(first->task);
}

/* The backlog has shrunk. */
void link_wake_line(struct link *link)
{
	guard(spinlock)(&link->line_lock);
	wake_first(link);
}

bool link_reserve(struct link *link, size_t len, bool (*gives_up)(const void *context),
		  const void *context)
{
	struct waiter self = { .task = current };
	bool admitted;

	spin_lock(&link->line_lock);
	list_add_tail(&self.node, &link->line);
	for (;;) {
		admitted = list_is_first(&self.node, &link->line) && has_room(link);
		if (admitted || fatal_signal_pending(current) || !link_is_up(link) ||
		    gives_up(context))
			break;
		__set_current_state(TASK_KILLABLE);
		spin_unlock(&link->line_lock);
		schedule_timeout(msecs_to_jiffies(RECHECK_MS));
		spin_lock(&link->line_lock);
	}
	list_del(&self.node);
	if (admitted)
		WRITE_ONCE(link->reserved, link->reserved + len);
	wake_first(link);
	spin_unlock(&link->line_lock);
	return admitted;
}

void link_unreserve(struct link *link, size_t len)
{
	guard(spinlock)(&link->line_lock);
	WRITE_ONCE(link->reserved, link->reserved - len);
	wake_first(link);
}

/* At each heartbeat. */
void link_measure_lag(struct link *link)
{
	if (READ_ONCE(link->pinged))
		return;
	if (xchg(&link->load, 0) < LIGHT_LOAD) {
		WRITE_ONCE(link->lag, 0);
		return;
	}
	WRITE_ONCE(link->pinged, jiffies ?: 1);
	link_send(link, LINK_CHANNEL_LINK, LINK_MESSAGE_PING, NULL, 0);
}

unsigned long link_lag(const struct link *link)
{
	unsigned long pinged = READ_ONCE(link->pinged);

	return max(READ_ONCE(link->lag), pinged ? jiffies - pinged : 0);
}

static int receive_heartbeat(struct link *link, const __le64 *data, u32 len)
{
	if (len != sizeof(*data) || le64_to_cpup(data) > READ_ONCE(link->written))
		return -EPROTO;
	/* Two tasks send them, so they can overtake each other. */
	WRITE_ONCE(link->acknowledged, max(link->acknowledged, le64_to_cpup(data)));
	return 0;
}

int link_receive_own(struct link *link, u16 type, const void *data, u32 len)
{
	if (type == LINK_MESSAGE_HEARTBEAT)
		return receive_heartbeat(link, data, len);
	if (len)
		return -EPROTO;

	switch (type) {
	case LINK_MESSAGE_PING:
		link_send(link, LINK_CHANNEL_LINK, LINK_MESSAGE_PONG, NULL, 0);
		return 0;
	case LINK_MESSAGE_PONG:
		if (!READ_ONCE(link->pinged))
			return -EPROTO;
		WRITE_ONCE(link->lag, jiffies - link->pinged);
		WRITE_ONCE(link->pinged, 0);
		return 0;
	case LINK_MESSAGE_GOODBYE:
		link_fail(link, "the peer closed the link");
		return 0;
	default:
		return -EPROTO;
	}
}
