// SPDX-License-Identifier: GPL-2.0
/* The watchdog's look at a leader's streams. The leader judges every timeout. */

#include <linux/sched/signal.h>

#include "mvx/idle.h"
#include "mvx/leader/memory/flush.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/share/cookie.h"
#include "mvx/leader/timeout.h"
#include "mvx/leader/verdict.h"

/* A thread may be spinning on a mapped file, which no one else is waiting for. */
static void check_turn(struct mvx_outbox *out)
{
	struct mvx_thread *holder = out->turn;

	if (holder && !READ_ONCE(holder->in_call) &&
	    mvx_cpu_since_call(holder) > MVX_SPIN_MS * NSEC_PER_MSEC)
		mvx_sample_soon(holder);
}

/* How long the followers may take to agree to anything more. */
static unsigned long allowance(const struct mvx_outbox *out)
{
	const struct mvx_session *session = out->stream.session;
	unsigned long lag = link_lag(session->links[mvx_slowest_follower(&out->stream)]);
	u64 cpu_ms = 0;

	for (int i = 0; i < MVX_NR_STRETCHES; i++)
		if (out->stretches[i].position > out->holds.confirmed)
			cpu_ms = out->stretches[i].cpu_ms;
	return session->timeout + nsecs_to_jiffies(MVX_SLOWNESS * cpu_ms * NSEC_PER_MSEC) +
	       out->excused + min(lag, msecs_to_jiffies(MVX_MAX_EXCUSE_MS));
}

static bool follower_is_late(struct mvx_stream *stream)
{
	struct mvx_outbox *out = outbox_of(stream);

	guard(mutex)(&stream->lock);
	check_turn(out);
	return out->awaited > out->holds.confirmed &&
	       time_after(jiffies, out->progress_at + allowance(out));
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
	mvx_check_origins(session);
}
