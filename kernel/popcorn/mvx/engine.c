// SPDX-License-Identifier: GPL-2.0
/*
 * MVX as the link, the watchdog and core see it. A message for a session that is gone
 * crossed its end on the wire, and is dropped.
 */

#include <linux/init.h>

#include "mvx/cache/pack.h"
#include "mvx/cache/unpack.h"
#include "mvx/follower/process/exec.h"
#include "mvx/follower/role.h"
#include "mvx/leader/memory/outside.h"
#include "mvx/leader/process/start.h"
#include "mvx/memory/mapped.h"
#include "mvx/stop.h"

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
	session = mvx_session_new(&mvx_follower_role, &link, 1, start);
	if (IS_ERR(session)) {
		refuse_start(link, start->msg.session, PTR_ERR(session));
		return 0;
	}
	mvx_launch_follower(session);
	mvx_session_put(session);
	return 0;
}

static int receive_for_session(struct link *link, u16 type, const struct mvx_msg *msg, u32 len)
{
	struct mvx_session *session = mvx_session_find(link, msg->session, type >= MVX_MSG_CONFIRM);
	int err;

	if (!session)
		return 0;
	err = session->role->receive(session, link, type, msg, len);
	mvx_session_put(session);
	return err;
}

/* The cache has to keep up, whether or not the session is still there. */
static int receive_packed(struct link *link, const struct mvx_msg *msg, u32 len)
{
	struct mvx_cache *cache __free(mvx_cache_unlock) = mvx_cache_lock(&mvx_received_pieces, link);
	long size = cache ? mvx_unpack(cache, msg, len) : 0;
	struct mvx_session *session;

	if (size > 0)
		return receive_for_session(link, MVX_MSG_BATCH, cache->scratch, size);
	if (size != -ENOMEM)
		return size;

	session = mvx_session_find(link, msg->session, false);
	if (session) {
		mvx_lose(session, "node %d is out of memory", link_this_node());
		mvx_session_put(session);
	}
	return 0;
}

static int receive(struct link *link, u16 type, const void *data, u32 len)
{
	if (len < sizeof(struct mvx_msg) || type >= MVX_NR_MESSAGE_TYPES)
		return -EPROTO;

	switch (type) {
	case MVX_MSG_START:
		return receive_start(link, data, len);
	case MVX_MSG_PACKED:
		return receive_packed(link, data, len);
	case MVX_MSG_FORGET:
		return mvx_receive_forget(link, data, len);
	case MVX_MSG_SHRINK:
		return mvx_receive_shrink(link, data, len);
	default:
		return receive_for_session(link, type, data, len);
	}
}

static void link_went_down(struct link *link)
{
	struct mvx_session *session;
	unsigned long index;

	for_each_mvx_session(session, index)
		if (mvx_link_index(session, link) >= 0)
			mvx_lose_peer(session, link, "the link to node %d went down",
				      link_node(link));
	mvx_caches_link_down(&mvx_sent_pieces, link);
	mvx_caches_link_down(&mvx_received_pieces, link);
}

static const struct link_client client = {
	.receive = receive,
	.down = link_went_down,
};

static void check_session(struct mvx_session *session)
{
	unsigned int i;

	for_each_mvx_link(session, i) {
		const struct link *link = session->links[i];

		if (link_is_lost(link, session->timeout))
			mvx_lose_silent_peer(session, link);
		else if (link_is_drained(link) && session->role->leads)
			mvx_lose_peer(session, link, "node %d has been drained", link_node(link));
	}
	session->role->check(session);
}

static bool check_sessions(bool judge)
{
	struct mvx_session *session;
	unsigned long index;
	bool any = false;

	for_each_mvx_session(session, index) {
		if (judge)
			check_session(session);
		any = true;
	}
	return any;
}

static bool protects_current(void)
{
	return mvx_current();
}

static const struct engine engine = {
	.protects_current = protects_current,
	.start = mvx_start,
};

static int __init caches_init(void)
{
	int err = mvx_caches_init(&mvx_sent_pieces);

	if (err)
		return err;
	err = mvx_caches_init(&mvx_received_pieces);
	if (err)
		mvx_caches_exit(&mvx_sent_pieces);
	return err;
}

static void caches_exit(void)
{
	mvx_caches_exit(&mvx_received_pieces);
	mvx_caches_exit(&mvx_sent_pieces);
}

int __init mvx_init(void)
{
	int err = -ENOMEM;

	if (!digest_is_available())
		return -ENOENT;
	mvx_workqueue = alloc_workqueue("popcorn_mvx", WQ_HIGHPRI, 0);
	if (!mvx_workqueue)
		return err;
	mvx_write_queue = alloc_workqueue("popcorn_writes", WQ_HIGHPRI, 0);
	if (!mvx_write_queue)
		goto err_workqueue;
	err = caches_init();
	if (err)
		goto err_write_queue;
	err = mvx_mapped_init();
	if (err)
		goto err_caches;
	mvx_origins_init(&mvx_file_hooks);

	watchdog_init(&mvx_watchdog, mvx_workqueue, check_sessions);
	engine_register(ENGINE_MVX, &engine);
	link_set_client(LINK_CHANNEL_MVX, &client);
	return 0;

err_caches:
	caches_exit();
err_write_queue:
	destroy_workqueue(mvx_write_queue);
err_workqueue:
	destroy_workqueue(mvx_workqueue);
	return err;
}

/* The links are closed, and no session is left to pin the module. */
void mvx_exit(void)
{
	watchdog_stop(&mvx_watchdog);
	mvx_origins_exit();
	caches_exit();
	destroy_workqueue(mvx_write_queue);
	destroy_workqueue(mvx_workqueue);
	mvx_mapped_exit();
}
