// SPDX-License-Identifier: GPL-2.0
/* Making, finding and stopping sessions. */

#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "mvx/leader/outbox.h"
#include "mvx/session.h"

#define INDEX_NODE	GENMASK(7, 0)
#define INDEX_LEADS	BIT(8)
#define INDEX_ID	GENMASK(56, 9)

static_assert(!((POPCORN_MAX_NODES - 1) & ~INDEX_NODE));

static DEFINE_XARRAY(sessions);
static atomic64_t last_session_id;

static unsigned long index_of(const struct link *link, u64 id, bool leads)
{
	return FIELD_PREP(INDEX_NODE, leads ? 0 : link_node(link)) |
	       FIELD_PREP(INDEX_LEADS, leads) | FIELD_PREP(INDEX_ID, id);
}

/* The caller is a task that pins the module, or one that unloading waits for. */
static void session_release(struct kref *ref)
{
	struct mvx_session *session = container_of(ref, struct mvx_session, ref);
	unsigned int i;

	for (i = 0; i < session->nr_links; i++) {
		if (session->alone)
			link_put_unused(session->links[i]);
		else
			link_put(session->links[i]);
	}
	memzero_explicit(&session->key, sizeof(session->key));
	kfree_rcu(session, rcu);
	module_put(THIS_MODULE);
}

void mvx_session_put(struct mvx_session *session)
{
	kref_put(&session->ref, session_release);
}

static struct mvx_session *session_new(struct link *const *links, unsigned int nr_links, bool leads,
				       const struct mvx_msg_start *start)
{
	struct mvx_session *session;
	int err;

	if (!try_module_get(THIS_MODULE))
		return ERR_PTR(-ENODEV);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session) {
		module_put(THIS_MODULE);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&session->ref);
	for (; session->nr_links < nr_links; links++) {
		link_hold(*links);
		session->links[session->nr_links++] = *links;
	}
	session->id = start->msg.session;
	session->leads = leads;
	session->starting = leads;
	session->key = start->key;
	session->timeout = msecs_to_jiffies(start->timeout_ms);
	atomic_set(&session->last_id, MVX_FIRST_ID);
	mutex_init(&session->lock);
	xa_init(&session->streams);
	if (leads)
		event_subject_of(&session->subject, current);

	kref_get(&session->ref);
	err = xa_insert(&sessions, index_of(session->links[0], session->id, leads), session,
			GFP_KERNEL);
	if (err) {
		mvx_session_put(session);
		mvx_session_put(session);
		return ERR_PTR(err);
	}
	mvx_watchdog_start();
	return session;
}

/* Start a session for current, and ask the peers to follow it. */
struct mvx_session *mvx_session_lead(struct link *const *links, unsigned int nr_links,
				     u32 timeout_ms, bool probing)
{
	struct mvx_msg_start start = {
		.msg.session = atomic64_inc_return(&last_session_id),
		.timeout_ms = timeout_ms ?: POPCORN_TIMEOUT_DEFAULT_MS,
	};
	struct mvx_session *session;
	int err;

	err = get_random_bytes_wait(&start.key, sizeof(start.key));
	if (err)
		return ERR_PTR(err);
	session = session_new(links, nr_links, true, &start);
	if (!IS_ERR(session)) {
		session->probing = probing;
		mvx_send(session, MVX_MSG_START, 0, &start.msg, sizeof(start));
	}
	memzero_explicit(&start.key, sizeof(start.key));
	return session;
}

struct mvx_session *mvx_session_follow(struct link *link,
				       const struct mvx_msg_start *start)
{
	return session_new(&link, 1, false, start);
}

/* Which of the session's links @link is, or -1. */
int mvx_link_index(const struct mvx_session *session, const struct link *link)
{
	int i;

	for (i = 0; i < session->nr_links; i++)
		if (session->links[i] == link)
			return i;
	return -1;
}

struct mvx_session *mvx_session_find(struct link *link, u64 id, bool leads)
{
	struct mvx_session *session;

	guard(rcu)();
	session = xa_load(&sessions, index_of(link, id, leads));
	if (session && mvx_link_index(session, link) >= 0 && kref_get_unless_zero(&session->ref))
		return session;
	return NULL;
}

struct mvx_session *mvx_session_next(unsigned long *index)
{
	struct mvx_session *session;

	guard(rcu)();
	for (; (session = xa_find(&sessions, index, ULONG_MAX, XA_PRESENT)); ++*index)
		if (kref_get_unless_zero(&session->ref))
			return session;
	return NULL;
}

/* @msg is the head of a message of @size bytes, and is filled in here. */
void mvx_send(struct mvx_session *session, enum mvx_message_type type, u32 stream,
	      struct mvx_msg *msg, size_t size)
{
	unsigned int i;

	*msg = (struct mvx_msg){ .session = session->id, .stream = stream };
	for (i = 0; i < session->nr_links && !mvx_is_alone(session); i++)
		link_send(session->links[i], LINK_CHANNEL_MVX, type, msg, size);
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
		mvx_stream_stop(stream);
		xa_erase(&session->streams, id);
		mvx_stream_put(stream);
	}
	mutex_unlock(&session->lock);

	if (session->leads)
		mvx_send(session, MVX_MSG_END, 0, &end, sizeof(end));
	xa_erase(&sessions, index_of(session->links[0], session->id, session->leads));
	mvx_session_put(session);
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
	struct mvx_msg end;
	unsigned long id;

	event = event_begin("unprotected", &session->subject,
			    "after a %s event, the program and its children go on UNPROTECTED; restart it to protect it again",
			    kind);
	event_text(event, "cause", "%s", kind);
	event_end(event);

	mvx_send(session, MVX_MSG_END, 0, &end, sizeof(end));
	WRITE_ONCE(session->alone, kind);
	for (id = 0; id < session->nr_links; id++)
		link_mark_unused(session->links[id]);
	xa_for_each(&session->streams, id, stream) {
		guard(mutex)(&stream->lock);
		mvx_outbox_waive(stream);
	}
	mutex_unlock(&session->lock);
}

/* After an event of @kind: go on alone if the user chose @option, else stop. */
void mvx_fail_end(struct mvx_session *session, u32 option, const char *kind, int exit_code)
{
	if ((session->options & option) && !session->starting)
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
	if (!session->leads) {
		mvx_send(session, MVX_MSG_LOST, 0, &lost.msg, sizeof(lost));
	} else if (!session->probing) {
		event = event_begin(session->starting ? "start-failed" : "peer-lost",
				    &session->subject, "%s", lost.reason);
		event_number(event, "node", link ? link_node(link) : link_this_node());
		event_end(event);
	}
	mvx_fail_end(session, option, "peer-lost", POPCORN_EXIT_PEER_LOST);
}
