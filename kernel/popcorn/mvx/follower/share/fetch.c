// SPDX-License-Identifier: GPL-2.0
/* Requests beside the stream. One thread of a stream runs at a time, so it has one at most. */

#include "mvx/follower/share/fetch.h"
#include "mvx/follower/state.h"

/* Returns the tag for the request. */
static u64 expect_data(struct mvx_thread *thread, void *buffer, u32 len, bool up_to)
{
	struct mvx_fetch *fetch = &inbox_of(thread->stream)->fetch;

	guard(stream)(thread->stream);
	*fetch = (struct mvx_fetch){ thread, fetch->tag + 1, buffer, len, up_to };
	return fetch->tag;
}

static int await_data(struct mvx_thread *thread)
{
	struct mvx_stream *stream = thread->stream;
	struct mvx_fetch *fetch = &inbox_of(stream)->fetch;
	int err;

	WRITE_ONCE(thread->held_up, true);
	err = wait_event_killable(thread->wait,
				  !READ_ONCE(fetch->thread) || mvx_stopped(thread->session));
	WRITE_ONCE(thread->held_up, false);
	guard(stream)(stream);
	fetch->thread = NULL;
	return err || mvx_stopped(thread->session) ? -EINTR : fetch->len;
}

/* Returns @len, 0 if the leader has no such bytes, or -EINTR. */
int mvx_fetch(struct mvx_thread *thread, struct mvx_msg_fetch *request, void *buffer, u32 len)
{
	request->tag = expect_data(thread, buffer, len, false);
	mvx_send(thread->session, MVX_MSG_FETCH, thread->stream->id, &request->msg,
		 sizeof(*request));
	return await_data(thread);
}

/* Returns the size of the answer, for which there is @room; or -EINTR. */
int mvx_ask(struct mvx_thread *thread, struct mvx_msg_ask *ask, struct mvx_answer *answer, u32 room)
{
	ask->tag = expect_data(thread, answer, room, true);
	ask->thread = thread->id;
	mvx_send(thread->session, MVX_MSG_ASK, thread->stream->id, &ask->msg, sizeof(*ask));
	return await_data(thread);
}

/* Returns 0, or -EPROTO if it is not what was asked for. The thread may have been killed. */
int mvx_receive_data(struct mvx_stream *stream, const struct mvx_msg_data *msg, size_t len)
{
	struct mvx_fetch *fetch = &inbox_of(stream)->fetch;
	struct mvx_thread *thread;

	if (len < sizeof(*msg))
		return -EPROTO;
	len -= sizeof(*msg);

	guard(stream)(stream);
	thread = fetch->thread;
	if (!thread || msg->tag != fetch->tag)
		return 0;
	if (fetch->up_to ? len < sizeof(struct mvx_answer) || len > fetch->len :
			   len && len != fetch->len)
		return -EPROTO;
	memcpy(fetch->buffer, msg + 1, len);
	fetch->len = len;
	WRITE_ONCE(fetch->thread, NULL);
	wake_up(&thread->wait);
	return 0;
}
