// SPDX-License-Identifier: GPL-2.0
/* Requests beside the stream. One thread of a stream runs at a time, so it has one at most. */

#include "mvx/follower/share/fetch.h"
#include "mvx/follower/state.h"

/* Returns @len, 0 if the leader has no such bytes, or -EINTR. */
int mvx_fetch(struct mvx_thread *thread, struct mvx_msg_fetch *request, void *buffer, u32 len)
{
	struct mvx_stream *stream = thread->stream;
	struct mvx_fetch *fetch = &inbox_of(stream)->fetch;
	int err;

	scoped_guard(mutex, &stream->lock) {
		request->tag = fetch->tag + 1;
		*fetch = (struct mvx_fetch){ thread, request->tag, buffer, len };
	}
	mvx_send(thread->session, MVX_MSG_FETCH, stream->id, &request->msg, sizeof(*request));
	WRITE_ONCE(thread->held_up, true);
	err = wait_event_killable(thread->wait,
				  !READ_ONCE(fetch->thread) || mvx_stopped(thread->session));
	WRITE_ONCE(thread->held_up, false);
	guard(mutex)(&stream->lock);
	fetch->thread = NULL;
	return err || mvx_stopped(thread->session) ? -EINTR : fetch->len;
}

/* Returns 0, or -EPROTO if it is not what was asked for. The thread may have been killed. */
int mvx_receive_data(struct mvx_stream *stream, const struct mvx_msg_data *msg, size_t len)
{
	struct mvx_fetch *fetch = &inbox_of(stream)->fetch;
	struct mvx_thread *thread;

	if (len < sizeof(*msg))
		return -EPROTO;
	len -= sizeof(*msg);

	guard(mutex)(&stream->lock);
	thread = fetch->thread;
	if (!thread || msg->tag != fetch->tag)
		return 0;
	if (len && len != fetch->len)
		return -EPROTO;
	memcpy(fetch->buffer, msg + 1, len);
	fetch->len = len;
	WRITE_ONCE(fetch->thread, NULL);
	wake_up(&thread->wait);
	return 0;
}
