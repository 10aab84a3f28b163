// SPDX-License-Identifier: GPL-2.0
/* Comparing an object's stores with the leader's; see leader/memory/flush.c. */

#include "mvx/follower/memory/check.h"
#include "mvx/follower/memory/order.h"
#include "mvx/memory/changes.h"
#include "mvx/stop.h"

struct check {
	struct work_struct work;
	struct mvx_session *session;
	unsigned int count;
	struct mvx_msg_stores msg;
	struct mvx_change theirs[] __counted_by(count);
};

static int compare(struct check *check, struct mvx_object *object,
		   struct mvx_msg_stores_checked *answer)
{
	struct mvx_change *pages __free(kvfree) =
		kvmalloc_array(MVX_MAX_CHANGES, sizeof(*pages), GFP_KERNEL);
	struct mvx_changes ours = {
		.first = check->msg.first,
		.end = check->msg.end,
		.size = check->msg.size,
		.key = &check->session->key,
		.pages = pages,
	};

	guard(mutex)(&object->lock);
	if (!pages || mvx_list_changes(object, &ours))
		return -ENOMEM;

	answer->has_mutex = ours.has_mutex;
	answer->differs = mvx_first_other_change(&ours, check->theirs, check->count);
	if (answer->differs < 0 && ours.end != check->msg.end)
		answer->differs = ours.end;
	if (answer->differs < 0)
		mvx_object_clean(object, ours.first, ours.end);
	return 0;
}

static void answer_check(struct check *check)
{
	const struct mvx_msg_stores *msg = &check->msg;
	struct mvx_msg_stores_checked answer = {
		.tag = msg->tag,
		.differs = check->count ? check->theirs[0].index : -1,
		.object = msg->object,
	};
	struct mvx_session *session = check->session;
	struct mvx_object *object;
	int err = 0;

	if (mvx_await_stream(session, msg->msg.stream, msg->position))
		return;

	object = msg->closes ? xa_erase(&session->objects, msg->object) :
			       mvx_object_find(&session->objects, msg->object);
	if (object && !msg->closes)
		err = compare(check, object, &answer);
	mvx_object_put(object);

	if (err)
		mvx_lose(session, "node %d is out of memory", link_this_node());
	else
		mvx_send(session, MVX_MSG_STORES_CHECKED, 0, &answer.msg, sizeof(answer));
}

static void run_check(struct work_struct *work)
{
	struct check *check = container_of(work, struct check, work);
	struct mvx_session *session = check->session;

	/* The leader may ask again as soon as it has the answer. */
	atomic_dec(&session->nr_checks);
	answer_check(check);
	kvfree(check);
	mvx_session_put(session);
}

static bool is_valid(const struct mvx_msg_stores *msg, size_t len)
{
	const struct mvx_change *changes = (const void *)(msg + 1);
	size_t count = (len - sizeof(*msg)) / sizeof(*changes);

	if (len < sizeof(*msg) || (len - sizeof(*msg)) % sizeof(*changes) || count > MVX_MAX_CHANGES)
		return false;
	for (size_t i = 0; i < count; i++)
		if (changes[i].index < msg->first || changes[i].index >= msg->end)
			return false;
	return msg->size >= 0 && msg->end <= MVX_MAX_PAGE_INDEX + 1 &&
	       (msg->closes || msg->first < msg->end);
}

/* The link's receiver cannot wait for a stream. Returns 0 or -EPROTO. */
int mvx_receive_stores(struct mvx_session *session, const struct mvx_msg_stores *msg, size_t len)
{
	struct check *check;
	unsigned int count;

	if (!is_valid(msg, len) || atomic_read(&session->nr_checks) >= MVX_MAX_FETCHES)
		return -EPROTO;

	count = (len - sizeof(*msg)) / sizeof(struct mvx_change);
	check = kvmalloc(struct_size(check, theirs, count), GFP_KERNEL);
	if (!check || mvx_make_store_queue(session)) {
		kvfree(check);
		mvx_lose(session, "node %d is out of memory", link_this_node());
		return 0;
	}

	*check = (struct check){ .session = session, .count = count, .msg = *msg };
	memcpy(check->theirs, msg + 1, flex_array_size(check, theirs, count));
	atomic_inc(&session->nr_checks);
	kref_get(&session->ref);
	INIT_WORK(&check->work, run_check);
	queue_work(session->store_queue, &check->work);
	return 0;
}
