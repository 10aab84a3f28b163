// SPDX-License-Identifier: GPL-2.0
/* The lifetime of streams, and their membership. */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "mvx/follower/inbox.h"
#include "mvx/hold/queue.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/turn.h"

/* The stream is not in the session until a thread joins it. */
struct mvx_stream *mvx_stream_new(struct mvx_session *session, u32 id)
{
	struct mvx_stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);

	if (!stream)
		return NULL;
	if (!session->leads) {
		INIT_LIST_HEAD(&stream->in.batches);
	} else if (mvx_outbox_init(&stream->out)) {
		kfree(stream);
		return NULL;
	}
	kref_init(&stream->ref);
	kref_get(&session->ref);
	stream->session = session;
	stream->id = id;
	mutex_init(&stream->lock);
	xa_init(&stream->threads);
	return stream;
}

static void stream_release(struct kref *ref)
{
	struct mvx_stream *stream = container_of(ref, struct mvx_stream, ref);
	struct mvx_session *session = stream->session;

	if (session->leads)
		mvx_outbox_destroy(&stream->out);
	else
		mvx_inbox_destroy(&stream->in);
	kfree(stream);
	mvx_session_put(session);
}

void mvx_stream_put(struct mvx_stream *stream)
{
	kref_put(&stream->ref, stream_release);
}

static int add_to_session(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;
	int err;

	lockdep_assert_held(&session->lock);
	if (session->stopped)
		return -ESRCH;
	if (xa_load(&session->streams, stream->id) == stream)
		return 0;
	err = xa_insert(&session->streams, stream->id, stream, GFP_KERNEL);
	if (!err)
		mvx_stream_get(stream);
	return err;
}

struct mvx_stream *mvx_stream_find(struct mvx_session *session, u32 id)
{
	struct mvx_stream *stream;

	guard(mutex)(&session->lock);
	stream = xa_load(&session->streams, id);
	return stream ? mvx_stream_get(stream) : NULL;
}

/*
 * On a follower, a stream's records may come before or after its first thread.
 * Returns NULL without memory, or if the session has stopped.
 */
struct mvx_stream *mvx_stream_obtain(struct mvx_session *session, u32 id)
{
	struct mvx_stream *stream;

	guard(mutex)(&session->lock);
	stream = xa_load(&session->streams, id);
	if (stream)
		return mvx_stream_get(stream);
	stream = mvx_stream_new(session, id);
	if (stream && add_to_session(stream)) {
		mvx_stream_put(stream);
		return NULL;
	}
	return stream;
}

static int add_thread(struct mvx_thread *thread, struct task_struct *task)
{
	struct mvx_stream *stream = thread->stream;
	int err;

	guard(mutex)(&stream->session->lock);
	err = add_to_session(stream);
	if (err)
		return err;

	guard(mutex)(&stream->lock);
	err = xa_insert(&stream->threads, thread->id, thread, GFP_KERNEL);
	if (err)
		return err;
	thread->task = task;
	thread->founder = !stream->nr_threads++;

	if (!stream->session->leads) {
		stream->in.started = true;
		if (!thread->founder)
			WRITE_ONCE(stream->in.may_drift, true);
		mvx_inbox_advance(stream);
	} else if (thread->founder) {
		stream->out.turn = thread;
	}
	return 0;
}

/* Make @task the thread. On failure the session has stopped. */
int mvx_stream_join(struct mvx_thread *thread, struct task_struct *task)
{
	int err = add_thread(thread, task);

	if (err)
		mvx_lose(thread->session, "node %d cannot add a thread (%pe)",
			 link_this_node(), ERR_PTR(err));
	return err;
}

/* @killed: the thread's whole process is ending. */
void mvx_stream_leave(struct mvx_thread *thread, bool killed)
{
	struct mvx_stream *stream = thread->stream;

	if (!thread->task)
		return;

	mutex_lock(&stream->lock);
	xa_erase(&stream->threads, thread->id);
	stream->nr_threads--;
	if (stream->session->leads) {
		mvx_outbox_write_exit(thread, killed);
		__mvx_turn_give(thread);
	} else {
		if (stream->in.borrower == thread->id)
			stream->in.borrower = 0;
		mvx_inbox_advance(stream);
	}
	thread->task = NULL;
	mutex_unlock(&stream->lock);

	mvx_stream_review(stream);
}

void mvx_stream_stop(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;
	struct mvx_thread *thread;
	unsigned long id;

	lockdep_assert_held(&session->lock);
	guard(mutex)(&stream->lock);

	xa_for_each(&stream->threads, id, thread) {
		if (!session->starting)
			send_sig(SIGKILL, thread->task, 1);
		wake_up(&thread->wait);
	}
	if (session->leads) {
		mvx_holds_discard(stream);
		wake_up_all(&stream->out.confirm_wait);
	}
}

static bool is_finished(struct mvx_stream *stream)
{
	guard(mutex)(&stream->lock);
	if (stream->session->leads)
		return !stream->nr_threads && stream->out.settled >= stream->out.last_call;
	return stream->in.ended;
}

/*
 * Act on what a change under the stream's lock led to, where that needs the
 * session's. A leader's session ends with its last stream.
 */
void mvx_stream_review(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;

	if (!session->leads && READ_ONCE(stream->in.orphaned)) {
		mvx_lose(session, "a follower thread on node %d is gone",
			 link_this_node());
		return;
	}
	if (!is_finished(stream) || !mvx_stop_begin(session))
		return;

	if (xa_cmpxchg(&session->streams, stream->id, stream, NULL, 0) == stream)
		mvx_stream_put(stream);
	if (session->leads && xa_empty(&session->streams))
		mvx_stop_end(session, 0);
	else
		mutex_unlock(&session->lock);
}
