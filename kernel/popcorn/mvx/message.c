// SPDX-License-Identifier: GPL-2.0
/*
 * The MVX channel's receiver. A message for a session or a stream that is gone
 * crossed its end on the wire, and is dropped.
 */

#include <linux/init.h>

#include "mvx/arbiter.h"
#include "mvx/follower/inbox.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/replica.h"
#include "mvx/mvx.h"
#include "mvx/report.h"

struct workqueue_struct *mvx_workqueue;
/* Deferred writes can block for long, and must not keep the timers from running. */
struct workqueue_struct *mvx_write_queue;

static void refuse_start(struct link *link, u64 id, int err)
{
	struct mvx_msg_lost lost = { .msg.session = id };

	snprintf(lost.reason, sizeof(lost.reason), "node %d cannot follow (%pe)",
		 link_this_node(), ERR_PTR(err));
	link_send(link, LINK_CHANNEL_MVX, MVX_MSG_LOST, &lost, sizeof(lost));
}

static int receive_start(struct link *link, const struct mvx_msg_start *start, u32 len)
{
	struct mvx_session *session;

	if (len != sizeof(*start) || start->timeout_ms < POPCORN_TIMEOUT_MIN_MS ||
	    start->timeout_ms > POPCORN_TIMEOUT_MAX_MS)
		return -EPROTO;
	session = mvx_session_follow(link, start);
	if (IS_ERR(session)) {
		refuse_start(link, start->msg.session, PTR_ERR(session));
		return 0;
	}
	mvx_launch_follower(session);
	mvx_session_put(session);
	return 0;
}

static int receive_batch(struct mvx_session *session, const struct mvx_msg *msg, u32 len)
{
	struct mvx_stream *stream;
	int err = -ENOMEM;

	len -= sizeof(*msg);
	if (!mvx_records_are_valid(msg + 1, len))
		return -EPROTO;

	stream = mvx_stream_obtain(session, msg->stream);
	if (stream) {
		err = mvx_inbox_receive(stream, msg + 1, len);
		mvx_stream_review(stream);
		mvx_stream_put(stream);
	}
	if (err != -ENOMEM)
		return err;
	mvx_lose(session, "node %d is out of memory", link_this_node());
	return 0;
}

static int receive_confirm(struct mvx_session *session, unsigned int follower,
			   const struct mvx_msg_confirm *confirm, u32 len)
{
	struct mvx_stream *stream;
	int err;

	if (len != sizeof(*confirm))
		return -EPROTO;
	stream = mvx_stream_find(session, confirm->msg.stream);
	if (!stream)
		return 0;
	err = mvx_outbox_confirm(stream, follower, confirm);
	mvx_stream_review(stream);
	mvx_stream_put(stream);
	return err;
}

static int receive_copy(struct mvx_session *session, unsigned int follower,
			const struct mvx_msg_copy *copy, u32 len)
{
	struct mvx_stream *stream;
	int err;

	if (len != sizeof(*copy))
		return -EPROTO;
	stream = mvx_stream_find(session, copy->msg.stream);
	if (!stream)
		return 0;
	err = mvx_receive_copy(stream, follower, copy);
	mvx_stream_put(stream);
	if (err != -ENOMEM)
		return err;
	mvx_lose(session, "the leader's node is out of memory");
	return 0;
}

static int receive_data(struct mvx_session *session, const struct mvx_msg *msg, u32 len)
{
	struct mvx_stream *stream = mvx_stream_find(session, msg->stream);
	int err;

	if (!stream)
		return 0;
	err = mvx_receive_data(stream, msg + 1, len - sizeof(*msg));
	mvx_stream_put(stream);
	return err;
}

static int receive_mismatch(struct mvx_session *session, const struct link *link,
			    const struct mvx_msg *msg, u32 len)
{
	struct mvx_stream *stream = mvx_stream_find(session, msg->stream);
	int err;

	/* The leader's process has gone, but the rest of its tree must stop. */
	stream = stream ?: mvx_stream_new(session, msg->stream);
	if (!stream) {
		mvx_lose(session, "the leader's node is out of memory");
		return 0;
	}
	err = mvx_judge_mismatch(stream, link, (const void *)msg, len);
	mvx_stream_put(stream);
	return err;
}

static int receive_lost(struct mvx_session *session, const struct link *link,
			const struct mvx_msg_lost *lost, u32 len)
{
	if (len != sizeof(*lost))
		return -EPROTO;
	session->no_daemon = lost->no_daemon;
	__mvx_lose(session, link, lost->suspect ? POPCORN_MVX_REPORT : POPCORN_MVX_CONTINUE,
		   "%.*s", (int)sizeof(lost->reason), lost->reason);
	return 0;
}

static int receive(struct link *link, u16 type, const void *data, u32 len)
{
	const struct mvx_msg *msg = data;
	struct mvx_session *session;
	int err = 0;

	if (len < sizeof(*msg) || type >= MVX_NR_MESSAGE_TYPES)
		return -EPROTO;
	if (type == MVX_MSG_START)
		return receive_start(link, data, len);

	session = mvx_session_find(link, msg->session, type >= MVX_MSG_CONFIRM);
	if (!session)
		return 0;
	switch (type) {
	case MVX_MSG_BATCH:
		err = receive_batch(session, msg, len);
		break;
	case MVX_MSG_END:
		mvx_stop_quietly(session);
		break;
	case MVX_MSG_CONFIRM:
		err = receive_confirm(session, mvx_link_index(session, link), data, len);
		break;
	case MVX_MSG_MISMATCH:
		err = receive_mismatch(session, link, msg, len);
		break;
	case MVX_MSG_LOST:
		err = receive_lost(session, link, data, len);
		break;
	case MVX_MSG_COPY:
		err = receive_copy(session, mvx_link_index(session, link), data, len);
		break;
	case MVX_MSG_DATA:
		err = receive_data(session, msg, len);
		break;
	}
	mvx_session_put(session);
	return err;
}

static void link_went_down(struct link *link)
{
	struct mvx_session *session;
	unsigned long index;

	for_each_mvx_session(session, index)
		if (mvx_link_index(session, link) >= 0)
			mvx_lose_peer(session, link, "the link to node %d went down",
				      link_node(link));
}

static const struct link_client client = {
	.receive = receive,
	.down = link_went_down,
};

static bool protects_current(void)
{
	return mvx_current();
}

static const struct engine engine = {
	.protects_current = protects_current,
	.start = mvx_start,
};

int __init mvx_init(void)
{
	mvx_workqueue = alloc_workqueue("popcorn_mvx", WQ_HIGHPRI, 0);
	if (!mvx_workqueue)
		return -ENOMEM;
	mvx_write_queue = alloc_workqueue("popcorn_writes", WQ_HIGHPRI, 0);
	if (!mvx_write_queue) {
		destroy_workqueue(mvx_workqueue);
		return -ENOMEM;
	}
	engine_register(ENGINE_MVX, &engine);
	link_set_client(LINK_CHANNEL_MVX, &client);
	return 0;
}

/* The links are closed, and no session is left to pin the module. */
void mvx_exit(void)
{
	mvx_watchdog_stop();
	destroy_workqueue(mvx_write_queue);
	destroy_workqueue(mvx_workqueue);
}
