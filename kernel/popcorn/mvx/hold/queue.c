// SPDX-License-Identifier: GPL-2.0
/*
 * A stream's queue of holds. Their effects happen in the order of their calls, so
 * a client never has an answer before the log has the line that came first.
 *
 * The link's receiver releases them, until it comes to a deferred write. That can
 * take long, so a worker goes on from there.
 */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/memcontrol.h>

#include "mvx/hold/defer.h"
#include "mvx/hold/queue.h"
#include "mvx/record.h"

/* Only the thread that has the turn adds holds, so the answer stays true. */
bool mvx_hold_fits(const struct mvx_stream *stream, size_t len)
{
	return READ_ONCE(outbox_of(stream)->holds.bytes) + len + MVX_HOLD_COST <= MVX_MAX_HELD_BYTES;
}

/* A hold without an effect, with room for @extra bytes after its payload. */
struct mvx_hold *mvx_hold_new(struct mvx_stream *stream, const void *data, u32 len, u32 extra)
{
	struct mvx_hold *hold;

	hold = mvx_arena_alloc(&outbox_of(stream)->holds.arena, sizeof(*hold) + len + extra);
	if (!hold)
		return NULL;
	*hold = (struct mvx_hold){ .len = len };
	if (len)
		memcpy(hold->payload, data, len);
	return hold;
}

/* The same for a call, which need not have a @payload. */
struct mvx_hold *mvx_hold_payload(struct mvx_stream *stream, const struct sc_field *payload)
{
	if (payload && mvx_is_digested(payload))
		return mvx_hold_new(stream, payload->data, payload->len, 0);
	return mvx_hold_new(stream, NULL, 0, 0);
}

void mvx_hold_free(struct mvx_hold *hold)
{
	if (!hold)
		return;
	if (hold->sk)
		sock_put(hold->sk);
	if (hold->cred)
		put_cred(hold->cred);
	mem_cgroup_put(hold->memcg);
	/*
	 * At once, since a call that waited may depend on this close. But another
	 * process may have made it linger since, and the receiver must not wait.
	 */
	if (hold->effect == MVX_EFFECT_CLOSE &&
	    !sock_flag(sock_from_file(hold->file)->sk, SOCK_LINGER))
		__fput_sync(hold->file);
	else if (hold->file)
		fput(hold->file);
	mvx_arena_free(hold);
}

static void count(struct mvx_holds *holds, const struct mvx_hold *hold, int step)
{
	long bytes = hold->len + hold->moved + MVX_HOLD_COST;

	WRITE_ONCE(holds->bytes, holds->bytes + step * bytes);
	holds->count += step;
	if (hold->key)
		WRITE_ONCE(holds->nr_keyed, holds->nr_keyed + step);
	if (hold->effect == MVX_EFFECT_APPEND)
		WRITE_ONCE(holds->nr_appends, holds->nr_appends + step);
	if (hold->local_reader)
		WRITE_ONCE(holds->nr_local, holds->nr_local + step);
}

void mvx_hold_place(struct mvx_stream *stream, struct mvx_hold *hold, u64 position)
{
	struct mvx_holds *holds = &outbox_of(stream)->holds;

	lockdep_assert_held(&stream->lock);
	if (hold->sk) {
		lock_sock(hold->sk);
		tcp_hold_place(hold->sk, &hold->gate);
		release_sock(hold->sk);
	}
	hold->position = position;
	list_add_tail(&hold->node, &holds->list);
	if (hold->key)
		hash_add(holds->keyed, &hold->key_node, (unsigned long)hold->key);
	count(holds, hold, 1);
}

static void drop(struct mvx_holds *holds, struct mvx_hold *hold)
{
	if (hold->sk) {
		lock_sock(hold->sk);
		tcp_hold_release(hold->sk, &hold->gate);
		release_sock(hold->sk);
	}
	list_del(&hold->node);
	if (hold->key)
		hash_del(&hold->key_node);
	count(holds, hold, -1);
	mvx_hold_free(hold);
}

/* Returns the deferred write that is next, or NULL once all that is confirmed is done. */
static struct mvx_hold *release_until_write(struct mvx_stream *stream)
{
	struct mvx_outbox *out = outbox_of(stream);
	struct mvx_hold *hold, *next;

	lockdep_assert_held(&stream->lock);
	list_for_each_entry_safe(hold, next, &out->holds.list, node) {
		if (hold->position > out->confirmed)
			break;
		if (mvx_is_deferred(hold))
			return hold;
		if (hold->effect == MVX_EFFECT_SHUTDOWN)
			kernel_sock_shutdown(sock_from_file(hold->file), SHUT_WR);
		drop(&out->holds, hold);
	}
	/* Pairs with is_settled(), so that a thread that waited finds the effects done. */
	smp_store_release(&out->settled, out->confirmed);
	wake_up_all(&out->confirm_wait);
	return NULL;
}

static void make_writes(struct work_struct *work)
{
	struct mvx_stream *stream = &container_of(work, struct mvx_outbox, holds.work.work)->stream;
	struct mvx_holds *holds = &outbox_of(stream)->holds;
	struct mvx_hold *hold;
	bool done;

	mutex_lock(&stream->lock);
	while ((hold = release_until_write(stream))) {
		mutex_unlock(&stream->lock);
		done = mvx_write_deferred(stream, hold);
		/* An exit or an exec waits for this, so a writer that is gone was killed. */
		if (!done && !mvx_stopped(stream->session) && READ_ONCE(stream->nr_threads)) {
			queue_delayed_work(mvx_write_queue, &holds->work,
					   msecs_to_jiffies(MVX_RETRY_MS));
			return;
		}
		if (!done)
			mvx_report_failed_write(stream, hold, -EAGAIN);
		/* It may be the last reference, and closing can take as long as writing. */
		__fput_sync(xchg(&hold->file, NULL));
		mutex_lock(&stream->lock);
		drop(holds, hold);
	}
	holds->working = false;
	mutex_unlock(&stream->lock);

	mvx_stream_review(stream);
	mvx_stream_put(stream);
}

void mvx_holds_init(struct mvx_holds *holds)
{
	INIT_LIST_HEAD(&holds->list);
	INIT_DELAYED_WORK(&holds->work, make_writes);
}

/* More has been confirmed. */
void mvx_holds_release(struct mvx_stream *stream)
{
	struct mvx_holds *holds = &outbox_of(stream)->holds;

	if (holds->working || !release_until_write(stream))
		return;
	holds->working = true;
	mvx_stream_get(stream);
	queue_delayed_work(mvx_write_queue, &holds->work, 0);
}

/* Drop all that is not confirmed. A send that is still under way finds its socket closed. */
void mvx_holds_discard(struct mvx_stream *stream)
{
	struct mvx_outbox *out = outbox_of(stream);
	struct mvx_hold *hold, *next;

	lockdep_assert_held(&stream->lock);
	list_for_each_entry(hold, &out->holds.list, node)
		if (hold->sk && hold->position > out->confirmed)
			tcp_abort(hold->sk, ECONNABORTED);
	list_for_each_entry_safe(hold, next, &out->holds.list, node)
		if (hold->position > out->confirmed)
			drop(&out->holds, hold);
}

struct sc_bytes mvx_held_payload(struct mvx_stream *stream, u64 position)
{
	struct mvx_hold *hold;

	lockdep_assert_held(&stream->lock);
	list_for_each_entry(hold, &outbox_of(stream)->holds.list, node)
		if (hold->position == position && position > outbox_of(stream)->confirmed)
			return (struct sc_bytes){ hold->payload, hold->len };
	return (struct sc_bytes){};
}
