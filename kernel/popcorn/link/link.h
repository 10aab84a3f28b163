/* SPDX-License-Identifier: GPL-2.0 */
/* Ordered, reliable messages between this node and its peers. */
#ifndef _POPCORN_LINK_H
#define _POPCORN_LINK_H

#include <linux/jiffies.h>
#include <linux/sizes.h>
#include <linux/types.h>

#define LINK_MAX_PAYLOAD	SZ_4M
#define LINK_MAX_KEPT		SZ_128M	/* bytes that the peer may lack */
#define LINK_FULL_BACKLOG	SZ_1M	/* of unsent bytes; those who can wait do so past this */
#define LINK_HEARTBEAT_MS	250
#define LINK_RESUME_MS		2000	/* from the end of a fault to a new connection */

/* Part of the wire format. */
enum link_channel {
	LINK_CHANNEL_LINK,	/* the link's own messages */
	LINK_CHANNEL_MVX,
	LINK_CHANNEL_SWITCH,
	LINK_NR_CHANNELS
};

enum link_isa {
	LINK_ISA_AARCH64,
	LINK_ISA_X86_64,
	LINK_NR_ISAS
};

#define LINK_THIS_ISA \
	(IS_ENABLED(CONFIG_ARM64) ? LINK_ISA_AARCH64 : LINK_ISA_X86_64)
#define LINK_OTHER_ISA \
	(IS_ENABLED(CONFIG_ARM64) ? LINK_ISA_X86_64 : LINK_ISA_AARCH64)

/* "aarch64" or "x86-64", as in the names of a pair of binaries. */
const char *link_isa_name(enum link_isa isa);

/*
 * The way to a peer. It outlasts its connections, and loses no message between them. A
 * link that has gone down never comes back: the peer returns as a new link.
 */
struct link;
struct seq_file;

/**
 * struct link_client - the user of a channel
 * @receive: take a message. Runs in the link's receiver thread, so it may
 *	     sleep on a lock but must never wait for the peer or for user space.
 *	     @data is 8-byte aligned and lasts for the call. An error means that
 *	     the message was malformed, and takes the link down.
 * @down: the link is down. Called once, after its last @receive.
 */
struct link_client {
	int (*receive)(struct link *link, u16 type, const void *data, u32 len);
	void (*down)(struct link *link);
};

void link_set_client(enum link_channel channel, const struct link_client *client);

/*
 * The live link to a node that is not drained, or NULL. A silent link stays up for as long
 * as anyone holds it: its users have their own timeouts.
 */
struct link *link_get(int node);
void link_hold(struct link *link);
void link_put(struct link *link);
/* A reference that is marked no longer keeps a silent link up, and has its own put. */
void link_mark_unused(struct link *link);
void link_put_unused(struct link *link);

/* This node's id, or -1 before popcornd has set the list. */
int link_this_node(void);
int link_node(const struct link *link);
enum link_isa link_isa(const struct link *link);
bool link_is_up(const struct link *link);
/* An administrator wants no more of this node's programs to depend on the peer. */
bool link_is_drained(const struct link *link);
/* Jiffies since any byte came from the peer. */
unsigned long link_silence(const struct link *link);
/* Whether a fault has lasted for more than @timeout jiffies, as the link would have resumed. */
bool link_is_lost(const struct link *link, unsigned long timeout);
/* For how many jiffies in all messages have not got through. */
unsigned long link_time_away(const struct link *link);

/* Jiffies that stand still while the link is away, to time what the peer does. */
static inline unsigned long link_clock(const struct link *link)
{
	return jiffies - link_time_away(link);
}

/* Bytes that the socket has not taken yet. Senders that can wait do so while it is large. */
size_t link_backlog(const struct link *link);

/* Jiffies that a message lately needs to be answered, if the link is under load; else 0. */
unsigned long link_lag(const struct link *link);

/*
 * Waiting for the link, in the order of asking. A sender of much reserves room, sends,
 * and gives the room back. link_reserve() returns false if current is being killed, if
 * the link is down, or once @gives_up says so.
 */
bool link_is_congested(const struct link *link);
bool link_reserve(struct link *link, size_t len, bool (*gives_up)(const void *context),
		  const void *context);
void link_unreserve(struct link *link, size_t len);

/*
 * Send a message. May sleep on a lock or for memory, but never waits for the
 * network and ignores signals: what the socket cannot take now is
 * sent later. A message that cannot be kept takes the link down, so there is no
 * error to handle.
 *
 * Queueing fixes its place among the others. Pushing encrypts and transmits all that is
 * queued, so a caller leaves that until it has dropped its own locks.
 */
void link_queue(struct link *link, enum link_channel channel, u16 type, const void *data, u32 len);
void link_push(struct link *link);

static inline void link_send(struct link *link, enum link_channel channel, u16 type,
			     const void *data, u32 len)
{
	link_queue(link, channel, type, data, len);
	link_push(link);
}

/* For /proc/popcorn_stats. */
void link_show_traffic(struct seq_file *m);

#endif /* _POPCORN_LINK_H */
