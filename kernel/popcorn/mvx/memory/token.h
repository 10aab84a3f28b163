/* SPDX-License-Identifier: GPL-2.0 */
/* The right to touch some shared memory; see token.c. */
#ifndef _POPCORN_MVX_MEMORY_TOKEN_H
#define _POPCORN_MVX_MEMORY_TOKEN_H

#include <linux/kref.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

struct mvx_process;
struct mvx_stream;

enum mvx_token_state {
	MVX_TOKEN_FREE,
	MVX_TOKEN_KEPT,		/* for its last stream, which is in a short call */
	MVX_TOKEN_HELD,
};

/**
 * struct mvx_token - orders the processes of a leader that share memory
 * @ref: held by each address space and file, and by each token merged into it.
 * @id: never used again.
 * @lock: covers the rest. No other lock is taken under it but a wait queue's.
 * @merged: the token that stands for this one, or NULL. Final.
 * @tainted: a process that has diverged has had it, so no other may. Final.
 * @state: whether anyone may be touching the memory.
 * @stream: the last that had it, or NULL. It has a reference.
 * @position: where that stream let go of it.
 * @since: when that stream's slice began.
 * @taken_at: when it was last taken.
 * @dying: the process whose last thread is to let go of it, or NULL.
 * @reserved: how many files wait to be written. No stream gets it meanwhile.
 * @queue: the claims.
 * @idle: where the writers of those files wait.
 */
struct mvx_token {
	struct kref ref;
	u64 id;
	spinlock_t lock;	/* see above */
	struct mvx_token *merged;
	bool tainted;
	enum mvx_token_state state;
	struct mvx_stream *stream;
	u64 position;
	unsigned long since;
	unsigned long taken_at;
	const struct mvx_process *dying;
	unsigned int reserved;
	struct list_head queue;
	wait_queue_head_t idle;
};

/* One thread's wait for a token. */
struct mvx_claim {
	struct mvx_token *token;
	const struct mvx_stream *stream;
	struct list_head node;
	wait_queue_head_t wait;
};

static inline void mvx_claim_init(struct mvx_claim *claim, struct mvx_token *token,
				  const struct mvx_stream *stream)
{
	claim->token = token;
	claim->stream = stream;
	INIT_LIST_HEAD(&claim->node);
	init_waitqueue_head(&claim->wait);
}

/* Who has or last had a token. The caller puts @stream, unless it is NULL. */
struct mvx_holder {
	struct mvx_stream *stream;
	u64 position;
	bool holds;
	unsigned long taken_at;
	const struct mvx_process *dying;
};

struct mvx_token *mvx_token_new(void);
void mvx_token_put(struct mvx_token *token);

static inline struct mvx_token *mvx_token_get(struct mvx_token *token)
{
	if (token)
		kref_get(&token->ref);
	return token;
}

struct mvx_token *mvx_token_root(struct mvx_token *token);
struct mvx_holder mvx_token_holder(struct mvx_token *token);
bool mvx_token_is_wanted(struct mvx_token *token);

static inline bool mvx_token_is_same(struct mvx_token *a, struct mvx_token *b)
{
	return a && b && mvx_token_root(a) == mvx_token_root(b);
}

bool mvx_token_includes(const struct mvx_token *token, u64 id);
void mvx_token_taint(struct mvx_token *token);

static inline bool mvx_token_is_tainted(struct mvx_token *token)
{
	return READ_ONCE(mvx_token_root(token)->tainted);
}

bool mvx_token_try(struct mvx_claim *claim);
void mvx_token_give_up(struct mvx_claim *claim);
void mvx_token_unkeep(struct mvx_token *token, const struct mvx_stream *stream);

/* For the thread that holds it */
void mvx_token_set_stream(struct mvx_token *token, struct mvx_stream *stream);
void mvx_token_set_dying(struct mvx_token *token, const struct mvx_process *process);
void mvx_token_release(struct mvx_token *token, u64 position, bool keep);
void mvx_token_merge(struct mvx_token *a, struct mvx_token *b);

/* For the writer of a file */
bool mvx_token_reserve(struct mvx_token *token, bool if_idle);
bool mvx_token_is_idle(struct mvx_token *token);
bool mvx_token_wait_idle(struct mvx_token *token, unsigned long timeout);
void mvx_token_unreserve(struct mvx_token *token);

#endif /* _POPCORN_MVX_MEMORY_TOKEN_H */
