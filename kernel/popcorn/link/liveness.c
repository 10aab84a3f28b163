// SPDX-License-Identifier: GPL-2.0
/*
 * Watching the peer. TCP doubles its pauses during a cut, and can sleep for as long again after
 * it. So a connection that has stalled is kept, but popcornd is asked for another.
 */

#include <linux/tcp.h>

#include "link/internal.h"
#include "link/wire.h"

/* The peer counts as silent once this many of its heartbeats are missing. */
#define MISSED_BEATS		2
/* A connection has stalled after this long, or when the same bytes have been resent this often. */
#define STALL_MS		2000
#define STALL_RETRANSMITS	3
/* After this long the peer is shown as offline, though the link may still resume. */
#define OFFLINE_MS		5000
/* The peer may have started a program that this node has not heard of. */
#define IDLE_TIMEOUT_MS		(POPCORN_TIMEOUT_DEFAULT_MS + LINK_RESUME_MS)

/* Counting beats keeps a pause of this node from looking like silence. */
static bool lasted(unsigned int beats, unsigned int ms)
{
	return beats + MISSED_BEATS > ms / LINK_HEARTBEAT_MS;
}

unsigned long link_silence(const struct link *link)
{
	unsigned long heard = READ_ONCE(link->heard);
	unsigned long now = jiffies;

	return time_after(now, heard) ? now - heard : 0;
}

bool link_is_lost(const struct link *link, unsigned long timeout)
{
	return link_silence(link) >= timeout + msecs_to_jiffies(LINK_RESUME_MS);
}

static bool is_silent(const struct link *link)
{
	return link_silence(link) > MISSED_BEATS * msecs_to_jiffies(LINK_HEARTBEAT_MS);
}

bool link_is_online(const struct link *link)
{
	return link_is_up(link) &&
	       !(is_silent(link) && lasted(READ_ONCE(link->silent_beats), OFFLINE_MS));
}

unsigned long link_time_away(const struct link *link)
{
	return READ_ONCE(link->away);
}

void link_set_need(struct link *link, u32 need)
{
	lockdep_assert_held(&link->lock);
	if (link->need == need)
		return;
	WRITE_ONCE(link->need, need);
	link_report_need();
}

/* After a cut, one direction can come back long before the other. */
static unsigned int retransmits(const struct link *link)
{
	return READ_ONCE(inet_csk(link->connection.sock->sk)->icsk_retransmits);
}

/* Returns whether this node's bytes get through. */
static bool check_connection(struct link *link)
{
	struct link_connection *connection = &link->connection;
	u64 received;

	guard(mutex)(&link->lock);
	if (!link->connected)
		return false;

	/* Not what the receiver has read: it may be waiting for a lock or a CPU. */
	received = READ_ONCE(tcp_sk(connection->sock->sk)->bytes_received);
	connection->quiet_beats = received == connection->checked ? connection->quiet_beats + 1 : 0;
	connection->checked = received;
	if (lasted(connection->quiet_beats, STALL_MS) || retransmits(link) >= STALL_RETRANSMITS) {
		strscpy(link->cause, "the connection stalled");
		link_set_need(link, POPCORN_LINK_RESUME);
	} else {
		link_set_need(link, link_keys_are_worn(link) ? POPCORN_LINK_RENEW :
							       POPCORN_LINK_FINE);
	}
	return !retransmits(link);
}

static void count_time_away(struct link *link, bool away)
{
	unsigned long now = jiffies, time = now - link->beat_at;

	/* It began before it could be noticed. */
	if (away && !link->was_away)
		time = max(time, link_silence(link));
	if (away || link->was_away)
		WRITE_ONCE(link->away, link->away + time);
	link->was_away = away;
	link->beat_at = now;
}

void link_send_heartbeat(struct link *link)
{
	link_send(link, LINK_CHANNEL_LINK, LINK_MESSAGE_HEARTBEAT,
		  &(__le64){ cpu_to_le64(READ_ONCE(link->received)) }, sizeof(__le64));
}

void link_heartbeat(struct work_struct *work)
{
	struct link *link = container_of(to_delayed_work(work), struct link, heartbeat);

	WRITE_ONCE(link->silent_beats, is_silent(link) ? link->silent_beats + 1 : 0);
	if (lasted(link->silent_beats, IDLE_TIMEOUT_MS) &&
	    refcount_read(&link->refs) == 1 + atomic_read(&link->unused_refs)) {
		link_fail(link, "the peer was silent for %lu s", link_silence(link) / HZ);
		return;
	}
	count_time_away(link, !check_connection(link) || link->silent_beats);

	link_measure_lag(link);
	/* A socket that was short of memory gives no sign when that has passed. */
	if (link_backlog(link))
		queue_work(link_workqueue, &link->drain);
	else
		link_send_heartbeat(link);
	queue_delayed_work(link_workqueue, &link->heartbeat, msecs_to_jiffies(LINK_HEARTBEAT_MS));
}
