// SPDX-License-Identifier: GPL-2.0
/*
 * Under containment, all who share memory with a process die with it. Its token is tainted
 * too, which kills one that gets there at the same moment, and drops the stores that its
 * files do not have yet.
 */

#include "mvx/leader/memory/origin.h"
#include "mvx/leader/memory/taint.h"

/* The id of the stream's token, or 0. Its threads may all have gone. */
static u64 token_id_of(struct mvx_stream *stream)
{
	const struct mvx_thread *thread;
	struct mvx_token *token;
	unsigned long id;

	guard(stream)(stream);
	xa_for_each(&stream->threads, id, thread) {
		token = READ_ONCE(shared_of(thread)->token);
		if (token)
			return mvx_token_root(token)->id;
	}
	return outbox_of(stream)->last_token;
}

/* Returns whether the stream has that token, and taints it if it @taints. */
static bool has_token(struct mvx_stream *stream, u64 token_id, bool taints)
{
	const struct mvx_thread *thread;
	struct mvx_token *token;
	unsigned long id;

	guard(stream)(stream);
	xa_for_each(&stream->threads, id, thread) {
		token = READ_ONCE(shared_of(thread)->token);
		if (!mvx_token_includes(token, token_id))
			continue;
		if (taints)
			mvx_token_taint(token);
		return true;
	}
	return false;
}

bool mvx_shares_memory(struct mvx_stream *stream, struct mvx_stream *diverged)
{
	u64 token_id = token_id_of(diverged);

	return token_id && has_token(stream, token_id, false);
}

void mvx_taint_memory(struct mvx_stream *diverged)
{
	struct mvx_session *session = diverged->session;
	u64 token_id = token_id_of(diverged);
	struct mvx_origin *origin;
	struct mvx_stream *stream;
	unsigned long id;

	lockdep_assert_held(&session->lock);
	if (!token_id)
		return;

	xa_for_each(&session->streams, id, stream)
		has_token(stream, token_id, true);
	for_each_mvx_origin(session, origin, id, XA_PRESENT)
		if (mvx_token_includes(origin->token, token_id))
			mvx_token_taint(origin->token);
}
