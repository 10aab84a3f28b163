// SPDX-License-Identifier: GPL-2.0
/*
 * Tokens. A process of a leader holds one from its first touch of shared memory until
 * its next call. Whoever takes it next records where that call is, and a follower waits
 * for the same point before it touches the memory. So the memory goes through the same
 * states in every variant, and a follower needs no token of its own.
 *
 * A hand-over costs more than the work between two calls. So through calls that are not
 * expected to sleep, a stream keeps the token for a slice of time.
 */

#include <linux/slab.h>

#include "mvx/memory/token.h"
#include "mvx/stream.h"

static atomic64_t last_id;

struct mvx_token *mvx_token_new(void)
{
	struct mvx_token *token = kzalloc(sizeof(*token), GFP_KERNEL_ACCOUNT);

	if (!token)
		return NULL;

	kref_init(&token->ref);
	token->id = atomic64_inc_return(&last_id);
	spin_lock_init(&token->lock);
	INIT_LIST_HEAD(&token->queue);
	init_waitqueue_head(&token->idle);
	return token;
}

void mvx_token_put(struct mvx_token *token)
{
	struct mvx_token *merged;

	for (; token && refcount_dec_and_test(&token->ref.refcount); token = merged) {
		merged = token->merged;
		if (token->stream)
			mvx_stream_put(token->stream);
		kfree(token);
	}
}

/* The token that stands for @token, and lasts as long. */
struct mvx_token *mvx_token_root(struct mvx_token *token)
{
	while (READ_ONCE(token->merged))
		token = READ_ONCE(token->merged);
	return token;
}

static struct mvx_token *lock_root(struct mvx_token *token)
	__acquires(&token->lock)
{
	spin_lock(&token->lock);
	while (token->merged) {
		spin_unlock(&token->lock);
		token = token->merged;
		spin_lock(&token->lock);
	}
	return token;
}

struct mvx_holder mvx_token_holder(struct mvx_token *token)
{
	struct mvx_holder holder;

	token = lock_root(token);
	holder = (struct mvx_holder){
		.stream = token->stream ? mvx_stream_get(token->stream) : NULL,
		.position = token->position,
		.holds = token->state == MVX_TOKEN_HELD,
		.taken_at = token->taken_at,
		.dying = token->dying,
	};
	spin_unlock(&token->lock);
	return holder;
}

bool mvx_token_is_wanted(struct mvx_token *token)
{
	token = mvx_token_root(token);
	return !list_empty_careful(&token->queue) || READ_ONCE(token->reserved);
}

/* Whether @token, which may be NULL, is the one with @id or has been merged into that. */
bool mvx_token_includes(const struct mvx_token *token, u64 id)
{
	for (; token; token = READ_ONCE(token->merged))
		if (token->id == id)
			return true;
	return false;
}

void mvx_token_taint(struct mvx_token *token)
{
	token = lock_root(token);
	WRITE_ONCE(token->tainted, true);
	spin_unlock(&token->lock);
}

static struct mvx_claim *first_in_line(struct mvx_token *token)
{
	return list_first_entry_or_null(&token->queue, struct mvx_claim, node);
}

static bool in_slice(const struct mvx_token *token)
{
	return time_before(jiffies, token->since + msecs_to_jiffies(MVX_SLICE_MS));
}

/* The two never run at the same time, so waking another CPU would gain nothing. */
static void wake_next(struct mvx_token *token)
{
	if (token->state == MVX_TOKEN_HELD)
		return;
	if (token->reserved)
		wake_up_all(&token->idle);
	else if (token->state == MVX_TOKEN_FREE && first_in_line(token))
		__wake_up_on_current_cpu(&first_in_line(token)->wait, TASK_NORMAL, NULL);
}

static bool may_take(struct mvx_token *token, const struct mvx_claim *claim)
{
	if (token->state == MVX_TOKEN_HELD || token->reserved)
		return false;
	if (token->state == MVX_TOKEN_KEPT && in_slice(token))
		return token->stream == claim->stream;
	return !first_in_line(token) || first_in_line(token) == claim;
}

/* Take the token, or else a place in line. A token that is kept wakes nobody. */
bool mvx_token_try(struct mvx_claim *claim)
{
	struct mvx_token *token = lock_root(claim->token);
	bool taken = may_take(token, claim);

	if (token->state == MVX_TOKEN_KEPT && !in_slice(token))
		token->state = MVX_TOKEN_FREE;
	if (taken) {
		if (token->state == MVX_TOKEN_FREE)
			token->since = jiffies;
		token->state = MVX_TOKEN_HELD;
		token->taken_at = jiffies;
		list_del_init(&claim->node);
	} else {
		if (list_empty(&claim->node))
			list_add_tail(&claim->node, &token->queue);
		wake_next(token);
	}
	spin_unlock(&token->lock);
	return taken;
}

void mvx_token_give_up(struct mvx_claim *claim)
{
	struct mvx_token *token = lock_root(claim->token);

	list_del_init(&claim->node);
	wake_next(token);
	spin_unlock(&token->lock);
}

/* @stream will not come back for it. */
void mvx_token_unkeep(struct mvx_token *token, const struct mvx_stream *stream)
{
	token = lock_root(token);
	if (token->state == MVX_TOKEN_KEPT && token->stream == stream) {
		token->state = MVX_TOKEN_FREE;
		wake_next(token);
	}
	spin_unlock(&token->lock);
}

/* @stream has recorded that it comes after the last. */
void mvx_token_set_stream(struct mvx_token *token, struct mvx_stream *stream)
{
	mvx_stream_get(stream);
	token = lock_root(token);
	swap(token->stream, stream);
	spin_unlock(&token->lock);
	if (stream)
		mvx_stream_put(stream);
}

void mvx_token_set_dying(struct mvx_token *token, const struct mvx_process *process)
{
	token = lock_root(token);
	token->dying = process;
	spin_unlock(&token->lock);
}

/* @position is in the token's stream, or 0 if the memory was not touched. */
void mvx_token_release(struct mvx_token *token, u64 position, bool keep)
{
	token = lock_root(token);
	token->position = position ?: token->position;
	token->dying = NULL;
	token->state = keep && in_slice(token) ? MVX_TOKEN_KEPT : MVX_TOKEN_FREE;
	wake_next(token);
	spin_unlock(&token->lock);
}

/*
 * The caller holds both, and is the only one in its session to merge any. The older stays, or
 * each process that came and went would lengthen the way from a file's token to the root.
 */
void mvx_token_merge(struct mvx_token *a, struct mvx_token *b)
{
	struct mvx_token *into = mvx_token_root(a), *from = mvx_token_root(b);
	struct mvx_stream *stream;

	if (into->id > from->id)
		swap(into, from);

	spin_lock(&from->lock);
	spin_lock_nested(&into->lock, SINGLE_DEPTH_NESTING);
	list_splice_tail_init(&from->queue, &into->queue);
	into->reserved += from->reserved;
	into->tainted |= from->tainted;
	stream = from->stream;
	from->stream = NULL;
	WRITE_ONCE(from->merged, mvx_token_get(into));
	spin_unlock(&into->lock);
	spin_unlock(&from->lock);
	wake_up_all(&from->idle);
	if (stream)
		mvx_stream_put(stream);
}

/* Keep every stream from taking it. Fails only @if_idle is set, and it is held. */
bool mvx_token_reserve(struct mvx_token *token, bool if_idle)
{
	bool reserved;

	token = lock_root(token);
	reserved = !if_idle || token->state != MVX_TOKEN_HELD;
	token->reserved += reserved;
	spin_unlock(&token->lock);
	return reserved;
}

bool mvx_token_is_idle(struct mvx_token *token)
{
	bool idle;

	token = lock_root(token);
	idle = token->state != MVX_TOKEN_HELD;
	spin_unlock(&token->lock);
	return idle;
}

/* Returns whether a token that is reserved has been let go of. */
bool mvx_token_wait_idle(struct mvx_token *token, unsigned long timeout)
{
	token = mvx_token_root(token);
	wait_event_idle_timeout(token->idle, mvx_token_is_idle(token) || READ_ONCE(token->merged),
				timeout);
	return mvx_token_is_idle(token);
}

void mvx_token_unreserve(struct mvx_token *token)
{
	token = lock_root(token);
	token->reserved--;
	wake_next(token);
	spin_unlock(&token->lock);
}
