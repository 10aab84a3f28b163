// SPDX-License-Identifier: GPL-2.0
/* The lifetime of streams. */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "mvx/stream.h"

/* The stream is not in the session until a thread joins it. */
struct mvx_stream *mvx_stream_new(struct mvx_session *session, u32 id)
{
	struct mvx_stream *stream = kzalloc(session->role->stream_size, GFP_KERNEL_ACCOUNT);

	if (!stream)
		return NULL;
	stream->session = session;
	if (session->role->stream_init(stream)) {
		kfree(stream);
		return NULL;
	}
	kref_init(&stream->ref);
	kref_get(&session->ref);
	stream->id = id;
	mutex_init(&stream->lock);
	xa_init(&stream->threads);
	return stream;
}

static void stream_release(struct kref *ref)
{
	struct mvx_stream *stream = container_of(ref, struct mvx_stream, ref);
	struct mvx_session *session = stream->session;

	session->role->stream_destroy(stream);
	kfree(stream);
	mvx_session_put(session);
}

void mvx_stream_put(struct mvx_stream *stream)
{
	kref_put(&stream->ref, stream_release);
}

/* Put the stream in its session, if it is not there yet. */
int mvx_stream_add(struct mvx_stream *stream)
{
	struct mvx_session *session = stream->session;
	int err;

	lockdep_assert_held(&session->lock);
	if (mvx_stream_stopped(stream))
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
	if (stream && mvx_stream_add(stream)) {
		mvx_stream_put(stream);
		return NULL;
	}
	return stream;
}

struct mvx_stream *mvx_stream_next(struct mvx_session *session, unsigned long *id)
{
	struct mvx_stream *stream;

	guard(mutex)(&session->lock);
	stream = xa_find(&session->streams, id, ULONG_MAX, XA_PRESENT);
	return stream ? mvx_stream_get(stream) : NULL;
}
