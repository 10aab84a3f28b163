/* SPDX-License-Identifier: GPL-2.0 */
/* What a leader keeps back until its followers confirm a call. */
#ifndef _POPCORN_MVX_HOLD_QUEUE_H
#define _POPCORN_MVX_HOLD_QUEUE_H

#include <net/tcp_hold.h>

#include "mvx/leader/state.h"
#include "syscall/call.h"

enum mvx_effect {
	MVX_EFFECT_NONE,
	MVX_EFFECT_GATE,	/* bytes in a TCP socket's queue may leave */
	MVX_EFFECT_CLOSE,
	MVX_EFFECT_SHUTDOWN,
	/* The rest are deferred writes, which a worker makes. */
	MVX_EFFECT_DATAGRAM,
	MVX_EFFECT_APPEND,
	MVX_EFFECT_PIPE,
	MVX_EFFECT_UNIX,
	MVX_NR_EFFECTS
};

/**
 * struct mvx_hold - what waits for one call to be confirmed
 * @node: in the stream's list.
 * @position: the end of the call's record.
 * @effect: what happens then.
 * @key: names what it happens to, or is NULL; see defer.c.
 * @local_reader: that is a pipe or a Unix socket, whose reader could tell at once.
 * @key_node: in the stream's table of those.
 * @sk: the socket of a gate.
 * @gate: its side of the hold.
 * @file: what any other effect is on.
 * @cred: of a deferred write.
 * @memcg: what that is charged to.
 * @address_len: of a datagram's address, which follows @payload.
 * @control_len: of its control data, which follows that.
 * @done: how much of a deferred write has been made.
 * @moved: how much a call without a payload, such as sendfile(), may have output.
 * @len: of @payload.
 * @payload: the bytes of a deferred write; or what a record has only a digest of,
 *	     for a follower that lacks them or a report of where the variants differ.
 */
struct mvx_hold {
	struct list_head node;
	u64 position;
	enum mvx_effect effect;
	const void *key;
	bool local_reader;
	struct hlist_node key_node;
	struct sock *sk;
	struct tcp_hold gate;
	struct file *file;
	const struct cred *cred;
	struct mem_cgroup *memcg;
	u16 address_len;
	u16 control_len;
	u32 done;
	u32 moved;
	u32 len;
	u8 payload[] __aligned(sizeof(long));
};

static inline bool mvx_is_deferred(const struct mvx_hold *hold)
{
	return hold->effect >= MVX_EFFECT_DATAGRAM;
}

void mvx_holds_init(struct mvx_holds *holds);

/* For the thread that has the turn. */
bool mvx_hold_fits(const struct mvx_stream *stream, size_t len);
struct mvx_hold *mvx_hold_new(struct mvx_stream *stream, const void *data, u32 len, u32 extra);
struct mvx_hold *mvx_hold_payload(struct mvx_stream *stream, const struct sc_field *payload);
void mvx_hold_free(struct mvx_hold *hold);

/* Hold the stream's lock for these. */
void mvx_hold_place(struct mvx_stream *stream, struct mvx_hold *hold, u64 position);
void mvx_holds_release(struct mvx_stream *stream);
void mvx_holds_discard(struct mvx_stream *stream);
struct sc_bytes mvx_held_payload(struct mvx_stream *stream, u64 position);

#endif /* _POPCORN_MVX_HOLD_QUEUE_H */
