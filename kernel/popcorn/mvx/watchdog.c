// SPDX-License-Identifier: GPL-2.0
/* The timeouts. One work item checks every session while there are any. */

#include "mvx/follower/inbox.h"
#include "mvx/leader/outbox.h"
#include "mvx/report.h"
#include "mvx/signal.h"

static void check_sessions(struct work_struct *work);
static DECLARE_DELAYED_WORK(watchdog, check_sessions);

void mvx_watchdog_start(void)
{
	queue_delayed_work(mvx_workqueue, &watchdog, msecs_to_jiffies(MVX_WATCHDOG_MS));
}

void mvx_watchdog_stop(void)
{
	cancel_delayed_work_sync(&watchdog);
}

static void lose_silent_peer(struct mvx_session *session, const struct link *link)
{
	mvx_lose_peer(session, link, "node %d has been silent for %u ms", link_node(link),
		      jiffies_to_msecs(link_silence(link)));
}

/* It may only be a long computation, so this stops nothing. */
static void report_spinning(struct mvx_stream *stream)
{
	struct mvx_thread *thread = stream->out.turn;
	bool blocks_others = !list_empty(&stream->out.turn_queue);
	struct event_subject subject;

	if (!mvx_runs_without_calls(stream) || thread->spin_reported ||
	    !(blocks_others || mvx_signal_waits(thread)))
		return;
	thread->spin_reported = true;
	event_subject_of(&subject, thread->task);
	event_end(event_begin("unsupported", &subject,
			      "a thread is spinning without system calls, which keeps %s waiting",
			      blocks_others ? "other threads" : "a signal"));
}

static bool follower_is_late(struct mvx_stream *stream)
{
	struct mvx_outbox *out = &stream->out;

	guard(mutex)(&stream->lock);
	report_spinning(stream);
	return out->awaited > out->confirmed &&
	       time_after(jiffies, out->progress_at + stream->session->timeout);
}

static void check_stream(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;
	const struct link *link;

	if (!session->leads) {
		/* A follower that is slow but moving must not time out. */
		if (READ_ONCE(stream->in.received) != READ_ONCE(stream->in.consumed))
			mvx_inbox_report(stream);
	} else if (mvx_is_alone(session)) {
		/* It may have been waiting for the follower and nothing else. */
		mvx_stream_review(stream);
	} else if (follower_is_late(stream)) {
		link = session->links[mvx_slowest_follower(stream)];
		if (link_silence(link) > session->timeout / 2)
			lose_silent_peer(session, link);
		else if (READ_ONCE(session->starting))
			mvx_lose_peer(session, link, "node %d did not start the follower in time",
				      link_node(link));
		else
			mvx_judge_timeout(stream, link);
	}
}

static struct mvx_stream *next_stream(struct mvx_session *session, unsigned long *id)
{
	struct mvx_stream *stream;

	guard(mutex)(&session->lock);
	stream = xa_find(&session->streams, id, ULONG_MAX, XA_PRESENT);
	return stream ? mvx_stream_get(stream) : NULL;
}

static void check_session(struct mvx_session *session)
{
	struct mvx_stream *stream;
	unsigned long id;

	for (id = 0; id < session->nr_links && !mvx_is_alone(session); id++) {
		/* One interval early, so that the tree ends within its timeout. */
		if (link_silence(session->links[id]) + msecs_to_jiffies(MVX_WATCHDOG_MS) >=
		    session->timeout) {
			lose_silent_peer(session, session->links[id]);
			return;
		}
	}
	for (id = 0; (stream = next_stream(session, &id)); id++) {
		check_stream(stream);
		mvx_stream_put(stream);
	}
}

static void check_sessions(struct work_struct *work)
{
	/* After a pause of this node, what the peer sent meanwhile is still unread. */
	bool paused = time_after(jiffies, watchdog.timer.expires +
				 msecs_to_jiffies(LINK_HEARTBEAT_MS));
	static bool excused;
	struct mvx_session *session;
	unsigned long index;

	/* Never twice in a row, or a node that is merely slow would never time out. */
	excused = paused && !excused;
	for_each_mvx_session(session, index) {
		if (!excused)
			check_session(session);
		mvx_watchdog_start();
	}
}
