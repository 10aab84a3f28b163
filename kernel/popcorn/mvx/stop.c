// SPDX-License-Identifier: GPL-2.0
/* Stopping a session or one of its streams, or letting its leader go on alone. */

#include <linux/sched/signal.h>

#include "mvx/stop.h"

static void stop_stream(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;
	struct mvx_thread *thread;
	unsigned long id;

	lockdep_assert_held(&session->lock);
	lockdep_assert_held(&stream->lock);

	xa_for_each(&stream->threads, id, thread) {
		if (!session->starting)
			send_sig(SIGKILL, thread->task, 1);
		wake_up(&thread->wait);
	}
	if (session->role->stop)
		session->role->stop(stream);
}

/*
 * Kill the stream's processes in every variant, and drop their unconfirmed output. The
 * session goes on. The caller has locked it.
 */
void mvx_kill_stream(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;
	struct mvx_thread *thread;
	struct mvx_msg kill;
	unsigned long id;

	scoped_guard(stream, stream) {
		xa_for_each(&stream->threads, id, thread)
			WRITE_ONCE(thread->process->ending, true);
		WRITE_ONCE(stream->killed, true);
		stop_stream(stream);
	}
	if (session->role->leads)
		mvx_send(session, MVX_MSG_KILL, stream->id, &kill, sizeof(kill));
	if (xa_cmpxchg(&session->streams, stream->id, stream, NULL, 0) == stream)
		mvx_stream_put(stream);
}

/**
 * mvx_stop_begin - claim the right to stop a session
 * @session: the session, to which the caller has a reference.
 *
 * The caller raises its event between this and mvx_stop_end(), so the event is
 * there by the time anyone sees a process exit.
 *
 * Return: true with the session locked, or false if it has stopped already.
 */
bool mvx_stop_begin(struct mvx_session *session)
{
	mutex_lock(&session->lock);
	if (!session->stopped)
		return true;
	mutex_unlock(&session->lock);
	return false;
}

/* Discards all held output and kills the tree. */
void mvx_stop_end(struct mvx_session *session, int exit_code)
{
	struct mvx_stream *stream;
	struct mvx_msg end;
	unsigned long id;

	lockdep_assert_held(&session->lock);

	if (!session->starting)
		session->exit_code = exit_code;
	/* Pairs with mvx_stopped(). */
	smp_store_release(&session->stopped, true);
	xa_for_each(&session->streams, id, stream) {
		scoped_guard(stream, stream)
			stop_stream(stream);
		xa_erase(&session->streams, id);
		mvx_stream_put(stream);
	}
	mutex_unlock(&session->lock);

	if (session->role->leads)
		mvx_send(session, MVX_MSG_END, 0, &end, sizeof(end));
	session->role->end(session);
	mvx_session_remove(session);
}

void mvx_stop_quietly(struct mvx_session *session)
{
	if (mvx_stop_begin(session))
		mvx_stop_end(session, 0);
}

/* As mvx_stop_begin(), for what the follower did. A leader that is alone has none. */
bool mvx_fail_begin(struct mvx_session *session)
{
	if (!mvx_stop_begin(session))
		return false;
	if (!session->alone)
		return true;
	mutex_unlock(&session->lock);
	return false;
}

static void go_on_alone(struct mvx_session *session, const char *kind)
{
	struct mvx_stream *stream;
	struct event *event;
	unsigned long id;

	event = event_begin("unprotected", &session->subject,
			    "after a %s event, the program and its children go on UNPROTECTED; restart it to protect it again",
			    kind);
	event_text(event, "cause", "%s", kind);
	event_end(event);

	for_each_mvx_link(session, id)
		mvx_let_link_go(session, id);
	WRITE_ONCE(session->alone, kind);
	xa_for_each(&session->streams, id, stream) {
		guard(stream)(stream);
		session->role->waive(stream);
	}
	mutex_unlock(&session->lock);
}

/* After an event of @kind: go on alone if the user chose @option, else stop. */
void mvx_fail_end(struct mvx_session *session, u32 option, const char *kind, int exit_code)
{
	if ((READ_ONCE(session->options) & option) && !session->starting)
		go_on_alone(session, kind);
	else
		mvx_stop_end(session, exit_code);
}

/* @option is the one that lets a leader go on, or 0. */
void __mvx_lose(struct mvx_session *session, const struct link *link, u32 option,
		const char *fmt, ...)
{
	struct mvx_msg_lost lost = {
		.no_daemon = session->no_daemon,
		.suspect = option == POPCORN_MVX_REPORT,
	};
	struct event *event;
	va_list args;

	va_start(args, fmt);
	vsnprintf(lost.reason, sizeof(lost.reason), fmt, args);
	va_end(args);

	if (!(option ? mvx_fail_begin(session) : mvx_stop_begin(session)))
		return;
	if (option == POPCORN_MVX_CONTINUE && session->role->drop &&
	    session->role->drop(session, link, lost.reason)) {
		mutex_unlock(&session->lock);
		return;
	}
	if (!session->role->leads) {
		mvx_send(session, MVX_MSG_LOST, 0, &lost.msg, sizeof(lost));
	} else if (!session->probing) {
		event = event_begin(session->starting ? "start-failed" : "peer-lost",
				    &session->subject, "%s", lost.reason);
		event_number(event, "node", link ? link_node(link) : link_this_node());
		event_end(event);
	}
	session->peer_lost |= option == POPCORN_MVX_CONTINUE;
	mvx_fail_end(session, option, "peer-lost", POPCORN_EXIT_PEER_LOST);
}

/*
 * One variant cannot fail where the other goes on, so the session ends. Memory is
 * also refused to a task that is being killed, and that is no fault of the tree.
 */
int mvx_out_of_memory(struct mvx_thread *thread)
{
	if (!fatal_signal_pending(current))
		mvx_lose(thread->session, "the variant on node %d is out of memory",
			 link_this_node());
	return -EINTR;
}

/* A leader's session ends with its last stream, once the stores to its files are written. */
static void end_if_done(struct mvx_session *session)
{
	if (session->role->leads && xa_empty(&session->streams) && xa_empty(&session->objects))
		mvx_stop_end(session, 0);
	else
		mutex_unlock(&session->lock);
}

void mvx_stop_if_done(struct mvx_session *session)
{
	if (mvx_stop_begin(session))
		end_if_done(session);
}

/* A stream that has no more to do leaves its session. */
void mvx_stream_retire(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;

	if (!mvx_stop_begin(session))
		return;
	if (xa_cmpxchg(&session->streams, stream->id, stream, NULL, 0) == stream)
		mvx_stream_put(stream);
	end_if_done(session);
}

void mvx_lose_silent_peer(struct mvx_session *session, const struct link *link)
{
	mvx_lose_peer(session, link, "node %d has been silent for %u ms", link_node(link),
		      jiffies_to_msecs(link_silence(link)));
}
