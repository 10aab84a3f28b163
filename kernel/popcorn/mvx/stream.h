/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream is the ordered records of threads that take turns in user mode: those
 * of one process, or of several that share writable memory.
 */
#ifndef _POPCORN_MVX_STREAM_H
#define _POPCORN_MVX_STREAM_H

#include <linux/wait.h>
#include <linux/workqueue.h>

#include "record.h"
#include "session.h"
#include "thread.h"

/**
 * struct mvx_outbox - the leader's end of a stream
 * @batch: a message in the making.
 * @batch_len: its size so far.
 * @batch_room: the size of its buffer.
 * @batch_holds: how many of its records hold something back.
 * @flush_work: sends a batch that nothing else does.
 * @written: the position after the last record.
 * @resumed_at: when a thread last made a call, or came back from a stop.
 * @last_call: the position after the last CALL record.
 * @confirmed: how far the follower has agreed.
 * @awaited: how far it must agree before nothing waits on it.
 * @awaited_id: the oldest call known to be among those.
 * @progress_at: when the wait for it began, or it last agreed.
 * @exec_error: its answer to the last EXEC record.
 * @confirm_wait: where threads wait for it.
 * @holds: what is kept until it agrees, oldest first.
 * @held_bytes: their cost.
 * @unfinished: how many calls have been recorded and could still be redirected.
 * @turn: the thread that may run, or NULL.
 * @turn_queue: the threads that want to.
 */
struct mvx_outbox {
	struct mvx_msg *batch;
	size_t batch_len;
	size_t batch_room;
	unsigned int batch_holds;
	struct delayed_work flush_work;

	u64 written;
	unsigned long resumed_at;
	u64 last_call;
	u64 confirmed;
	u64 awaited;
	u32 awaited_id;
	unsigned long progress_at;
	int exec_error;
	wait_queue_head_t confirm_wait;

	struct list_head holds;
	size_t held_bytes;

	atomic_t unfinished;
	struct mvx_thread *turn;
	struct list_head turn_queue;
};

/**
 * struct mvx_inbox - the follower's end of a stream
 * @batches: those that have records left.
 * @received: the position after the last record.
 * @consumed: the position of the next.
 * @confirmed: the last position that the leader was told.
 * @owed: the leader holds something back for a record past that.
 * @started: the stream's first thread exists.
 * @ended: its last record has been consumed.
 * @orphaned: its next record is for a thread that is gone.
 * @may_drift: it has had several threads since it was last surely in step.
 * @borrower: the id of a thread that runs on a turn that another has lent, or 0.
 * @loan_used: a borrower has got on with its program.
 */
struct mvx_inbox {
	struct list_head batches;
	u64 received;
	u64 consumed;
	u64 confirmed;
	bool owed;
	bool started;
	bool ended;
	bool orphaned;
	bool may_drift;
	u32 borrower;
	bool loan_used;
};

/**
 * struct mvx_stream - the records of threads that take turns
 * @ref: held by the session while the stream is in it, and by each thread.
 * @session: the tree that it belongs to.
 * @id: chosen by the leader.
 * @lock: covers the rest.
 * @threads: by id.
 * @nr_threads: how many.
 * @out: on a leader.
 * @in: on a follower.
 */
struct mvx_stream {
	struct kref ref;
	struct mvx_session *session;
	u32 id;

	struct mutex lock;	/* see above */
	struct xarray threads;
	unsigned int nr_threads;
	union {
		struct mvx_outbox out;
		struct mvx_inbox in;
	};
};

struct mvx_stream *mvx_stream_new(struct mvx_session *session, u32 id);
struct mvx_stream *mvx_stream_find(struct mvx_session *session, u32 id);
struct mvx_stream *mvx_stream_obtain(struct mvx_session *session, u32 id);
void mvx_stream_put(struct mvx_stream *stream);

static inline struct mvx_stream *mvx_stream_get(struct mvx_stream *stream)
{
	kref_get(&stream->ref);
	return stream;
}

int mvx_stream_join(struct mvx_thread *thread, struct task_struct *task);
void mvx_stream_leave(struct mvx_thread *thread, bool killed);
void mvx_stream_stop(struct mvx_stream *stream);
void mvx_stream_review(struct mvx_stream *stream);

#endif /* _POPCORN_MVX_STREAM_H */
