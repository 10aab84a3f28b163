// SPDX-License-Identifier: GPL-2.0
/* The records that order a follower's touches of shared memory, and that change its objects. */

#include "mvx/calls/futex.h"
#include "mvx/follower/inbox.h"
#include "mvx/follower/memory/order.h"
#include "mvx/memory/shared_mapping.h"

/* A stream that is not in the session has ended, since its records were sent first. */
static bool has_passed(struct mvx_stream *stream, u64 position)
{
	return READ_ONCE(inbox_of(stream)->consumed) >= position ||
	       xa_load(&stream->session->streams, stream->id) != stream;
}

/* Wait until stream @id is at @position. Returns 0 or -EINTR. */
int mvx_await_stream(struct mvx_session *session, u32 id, u64 position)
{
	struct mvx_stream *stream = mvx_stream_find(session, id);
	struct mvx_inbox *in = inbox_of(stream);
	long ret = 0;

	if (!stream)
		return mvx_stopped(session) ? -EINTR : 0;

	while (ret >= 0 && !has_passed(stream, position)) {
		scoped_guard(stream, stream)
			WRITE_ONCE(in->wanted, min_not_zero(in->wanted, position));
		ret = wait_event_killable_timeout(in->moved,
						  has_passed(stream, position) ||
						  READ_ONCE(in->wanted) - 1 >= position,
						  msecs_to_jiffies(WATCHDOG_MS));
	}
	mvx_stream_put(stream);
	return ret < 0 || mvx_stopped(session) ? -EINTR : 0;
}

static int come_after(struct mvx_thread *thread, u32 id, u64 position)
{
	int err;

	if (id == thread->stream->id)
		return mvx_out_of_step(thread);

	WRITE_ONCE(thread->held_up, true);
	err = mvx_await_stream(thread->session, id, position);
	WRITE_ONCE(thread->held_up, false);
	return err;
}

static int open_object(struct mvx_session *session, u32 id)
{
	struct mvx_object *object;
	int err;

	if (xa_load(&session->objects, id))
		return 0;

	object = kzalloc(sizeof(*object), GFP_KERNEL_ACCOUNT);
	if (!object || mvx_object_init(object, id, NULL)) {
		kfree(object);
		return -ENOMEM;
	}

	/* Or mvx_follower_ends() could miss it. */
	scoped_guard(mutex, &session->lock)
		err = session->stopped ? -ESRCH : xa_insert(&session->objects, id, object, GFP_KERNEL);
	if (err)
		mvx_object_put(object);
	return err;
}

static int replace_view(struct mvx_thread *thread, u32 view, u32 id)
{
	struct mvx_object *object = mvx_object_find(&thread->session->objects, id);
	int err;

	if (!object || !view)
		err = mvx_out_of_step(thread);
	else
		err = mvx_replace_view(thread->process->views, view, object) ?
		      mvx_out_of_memory(thread) : 0;
	mvx_object_put(object);
	return err;
}

/* Act on a VIEW record. Returns 0, -EINTR, or -ENOENT if it is about a view. */
int mvx_take_shared(struct mvx_thread *thread, const struct mvx_view_update *update)
{
	struct mvx_object *object;
	int err;

	switch (update->change) {
	case MVX_SHARED_OPEN:
		return open_object(thread->session, update->view) ? mvx_out_of_memory(thread) : 0;
	case MVX_SHARED_REPLACE:
		return replace_view(thread, update->view, update->index);
	case MVX_SHARED_AFTER:
		return come_after(thread, update->view, update->index);
	case MVX_SHARED_ENTER:
		shared_of(thread)->entered = true;
		shared_of(thread)->stray = false;
		return 0;
	case MVX_SHARED_LEAVE:
		mvx_shared_unmap(shared_of(thread));
		return 0;
	}

	object = mvx_object_find(&thread->session->objects, update->view);
	if (!object)
		return -ENOENT;
	scoped_guard(mutex, &object->lock)
		err = mvx_object_update(object, update, update + 1);
	mvx_object_put(object);
	if (err)
		return err == -ENOMEM ? mvx_out_of_memory(thread) : mvx_out_of_step(thread);
	return 0;
}

/* A thread that is killed marks its locks where the leader's did. */
void mvx_follow_abandon(struct mvx_thread *thread)
{
	const struct mvx_view_update *last = &thread->process->last_after;

	if (last->view)
		come_after(thread, last->view, last->index);
	mvx_abandon_robust_locks(thread);
}

void mvx_follower_ends(struct mvx_session *session)
{
	struct mvx_object *object;
	unsigned long id;

	xa_for_each(&session->objects, id, object)
		mvx_object_put(xa_erase(&session->objects, id));
}
