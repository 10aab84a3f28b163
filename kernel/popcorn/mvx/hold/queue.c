// SPDX-License-Identifier: GPL-2.0
/*
 * A stream's queue of holds. Their effects happen in the order of their calls, so
 * a client never has an answer before the log has the line that came first.
 *
 * The link's receiver releases them, until it comes to a deferred write. That can
 * take long, so a worker goes on from there.
 */

#include <linux/file.h>

#include "core/assert.h"
#include "mvx/hold/delay.h"
#include "mvx/hold/pending.h"
#include "mvx/hold/queue.h"
#include "mvx/hold/write.h"

static void count(struct mvx_holds *holds, const struct mvx_hold *hold, int step)
{
	long bytes = hold->len + hold->moved + MVX_HOLD_COST;

	WRITE_ONCE(holds->bytes, holds->bytes + step * bytes);
	holds->count += step;
}

void mvx_hold_place(struct mvx_hold *hold, u64 position)
{
	struct mvx_holds *holds = hold->holds;

	lockdep_assert_held(&holds->stream->lock);
	popcorn_assert(position > holds->confirmed);
	if (hold->kind->place)
		hold->kind->place(hold);
	hold->position = position;
	hold->follows = holds->follows;
	holds->follows = 0;
	if (hold->kind->claim)
		hold->placed_at = ktime_get_ns();
	list_add_tail(&hold->node, &holds->list);
	count(holds, hold, 1);
	if (hold->to.key) {
		WRITE_ONCE(holds->last_pending, position);
		mvx_pending_add(hold);
	}
}

static void drop(struct mvx_hold *hold)
{
	if (hold->placed_at && hold->position <= hold->holds->confirmed)
		mvx_count_delay(ktime_get_ns() - hold->placed_at);
	list_del(&hold->node);
	if (hold->to.key)
		mvx_pending_remove(hold);
	count(hold->holds, hold, -1);
	mvx_hold_free(hold);
}

/* Returns the hold that is for the worker, or NULL once all that is confirmed is done. */
static struct mvx_hold *release_until_write(struct mvx_holds *holds)
{
	struct mvx_hold *hold, *next;

	lockdep_assert_held(&holds->stream->lock);
	list_for_each_entry_safe(hold, next, &holds->list, node) {
		if (hold->position > holds->confirmed)
			break;
		if (unlikely(hold->follows) && mvx_pending_are_done(holds->pending, hold->follows))
			hold->follows = 0;
		if (hold->kind->write || hold->follows)
			return hold;
		if (hold->kind->release)
			hold->kind->release(hold);
		drop(hold);
	}
	/* Pairs with is_settled(), so that a thread that waited finds the effects done. */
	smp_store_release(&holds->settled, holds->confirmed);
	wake_up_all(&holds->wait);
	return NULL;
}

static void make_writes(struct work_struct *work)
{
	struct mvx_holds *holds = container_of(work, struct mvx_holds, work.work);
	struct mvx_stream *stream = holds->stream;
	struct mvx_hold *hold;
	bool done, stuck;

	mutex_lock(&stream->lock);
	while ((hold = release_until_write(holds))) {
		if (hold->follows && mvx_pending_block(holds, hold->follows)) {
			mvx_stream_unlock(stream);
			return;
		}
		if (hold->follows)
			continue;

		mvx_stream_unlock(stream);
		done = mvx_write_deferred(hold);
		/* An exit or an exec waits for this, so a writer that is gone was killed. */
		stuck = !done && !mvx_stream_stopped(stream) && READ_ONCE(stream->nr_threads);
		if (unlikely(stuck != holds->stuck))
			mvx_pending_set_stuck(holds, stuck);
		if (stuck) {
			queue_delayed_work(mvx_write_queue, &holds->work,
					   msecs_to_jiffies(MVX_RETRY_MS));
			return;
		}
		if (!done)
			mvx_report_failed_write(hold, -EAGAIN);
		/* It may be the last reference, and closing can take as long as writing. */
		__fput_sync(xchg(&hold->file, NULL));
		mutex_lock(&stream->lock);
		drop(hold);
	}
	holds->working = false;
	mvx_stream_unlock(stream);
	mvx_stream_review(stream);
	mvx_stream_put(stream);
}

void mvx_holds_init(struct mvx_holds *holds, struct mvx_stream *stream,
		    struct mvx_pending *pending, struct delayed_work *flush)
{
	holds->stream = stream;
	holds->pending = pending;
	holds->flush = flush;
	INIT_LIST_HEAD(&holds->list);
	init_waitqueue_head(&holds->wait);
	INIT_DELAYED_WORK(&holds->work, make_writes);
}

void mvx_holds_destroy(struct mvx_holds *holds)
{
	popcorn_assert(list_empty(&holds->list));
	mvx_arena_destroy(&holds->arena);
	if (holds->failed)
		fput(holds->failed);
}

/* All followers agree up to @confirmed. */
void mvx_holds_release(struct mvx_holds *holds, u64 confirmed)
{
	WRITE_ONCE(holds->confirmed, confirmed);
	if (holds->working || !release_until_write(holds))
		return;
	holds->working = true;
	mvx_stream_get(holds->stream);
	queue_delayed_work(mvx_write_queue, &holds->work, 0);
}

/* The stream has stopped. Drop all that is not confirmed. */
void mvx_holds_discard(struct mvx_holds *holds)
{
	struct mvx_hold *hold, *next;

	lockdep_assert_held(&holds->stream->lock);
	list_for_each_entry_safe(hold, next, &holds->list, node) {
		if (hold->position <= holds->confirmed)
			continue;
		if (hold->kind->discard)
			hold->kind->discard(hold);
		drop(hold);
	}
	wake_up_all(&holds->wait);
}

static bool is_settled(const struct mvx_holds *holds, u64 position)
{
	/* Pairs with release_until_write(). */
	return smp_load_acquire(&holds->settled) >= position || mvx_stream_stopped(holds->stream);
}

/* Returns 0 once all up to @position is agreed and has taken effect, or -EINTR. */
int mvx_holds_wait(struct mvx_holds *holds, u64 position)
{
	if (wait_event_killable(holds->wait, is_settled(holds, position)))
		return -EINTR;
	return mvx_stream_stopped(holds->stream) ? -EINTR : 0;
}

/* Current is exiting, perhaps by no call. Whoever learns of that should find what it wrote. */
void mvx_holds_linger(struct mvx_holds *holds)
{
	u64 position = READ_ONCE(holds->last_pending);

	wait_event_timeout(holds->wait, is_settled(holds, position),
			   msecs_to_jiffies(MVX_LINGER_MS));
}

/* The hold of the record that ends at @position, if that is not confirmed; else NULL. */
struct mvx_hold *mvx_hold_at(struct mvx_holds *holds, u64 position)
{
	struct mvx_hold *hold;

	lockdep_assert_held(&holds->stream->lock);
	list_for_each_entry(hold, &holds->list, node)
		if (hold->position == position && position > holds->confirmed)
			return hold;
	return NULL;
}

struct sc_bytes mvx_held_payload(struct mvx_holds *holds, u64 position)
{
	const struct mvx_hold *hold = mvx_hold_at(holds, position);

	return hold ? (struct sc_bytes){ hold->payload, hold->len } : (struct sc_bytes){};
}
