// SPDX-License-Identifier: GPL-2.0
/* The watchdog's look at a leader's streams. The leader judges every timeout. */

#include "mvx/leader/outbox.h"
#include "mvx/leader/share/cookie.h"
#include "mvx/leader/timeout.h"
#include "mvx/leader/verdict.h"
#include "mvx/signal.h"

/* It may only be a long computation, so this stops nothing. */
static void report_spinning(struct mvx_stream *stream)
{
	struct mvx_thread *thread = outbox_of(stream)->turn;
	bool blocks_others = !list_empty(&outbox_of(stream)->turn_queue);
	struct event_subject subject;

	if (!mvx_runs_without_calls(stream) || leader_of(thread)->spin_reported ||
	    !(blocks_others || mvx_signal_waits(thread)))
		return;
	leader_of(thread)->spin_reported = true;
	event_subject_of(&subject, thread->task);
	event_end(event_begin("unsupported", &subject,
			      "a thread is spinning without system calls, which keeps %s waiting",
			      blocks_others ? "other threads" : "a signal"));
}

static bool follower_is_late(struct mvx_stream *stream)
{
	struct mvx_outbox *out = outbox_of(stream);

	guard(mutex)(&stream->lock);
	report_spinning(stream);
	return out->awaited > out->holds.confirmed &&
	       time_after(jiffies, out->progress_at + stream->session->timeout);
}

static void check_stream(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;
	const struct link *link;

	if (mvx_is_alone(session)) {
		/* It may have been waiting for the follower and nothing else. */
		mvx_stream_review(stream);
	} else if (follower_is_late(stream)) {
		link = session->links[mvx_slowest_follower(stream)];
		if (link_silence(link) > session->timeout / 2)
			mvx_lose_silent_peer(session, link);
		else if (READ_ONCE(session->starting))
			mvx_lose_peer(session, link, "node %d did not start the follower in time",
				      link_node(link));
		else
			mvx_judge_timeout(stream, link);
	}
}

void mvx_leader_check(struct mvx_session *session)
{
	struct mvx_stream *stream;
	unsigned long id;

	for_each_mvx_stream(session, stream, id)
		check_stream(stream);
	mvx_age_cookies(session);
}
