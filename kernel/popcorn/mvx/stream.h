/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream is the ordered records of threads that take turns in user mode: those
 * of one process, or of several that share writable memory.
 */
#ifndef _POPCORN_MVX_STREAM_H
#define _POPCORN_MVX_STREAM_H

#include <linux/hashtable.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "mvx/hold/arena.h"
#include "mvx/record.h"
#include "mvx/session.h"
#include "mvx/thread.h"

/**
 * struct mvx_holds - what a stream keeps until its followers agree
 * @list: the holds, oldest first.
 * @count: how many.
 * @bytes: their cost.
 * @arena: their memory.
 * @keyed: those that have a key.
 * @nr_keyed: how many do.
 * @nr_appends: how many of those are writes to logs.
 * @nr_local: how many have a local reader.
 * @work: makes deferred writes.
 * @working: it has a reference to the stream, and is the only one to release holds.
 * @proven: files that a write has worked on; see deferred_write.c.
 * @nr_proofs: how many have pushed another out of there.
 * @failed: a log whose deferred write failed, unknown to the program; or NULL.
 * @error: why.
 */
struct mvx_holds {
	struct list_head list;
	unsigned int count;
	size_t bytes;
	struct mvx_arena arena;
	DECLARE_HASHTABLE(keyed, 7);
	unsigned int nr_keyed;
	unsigned int nr_appends;
	unsigned int nr_local;
	struct delayed_work work;
	bool working;
	const struct file *proven[MVX_MAX_PROVEN];
	unsigned int nr_proofs;
	struct file *failed;
	int error;
};

/**
 * struct mvx_replica - a file that the followers may have; see replica.c
 * @device: its file system.
 * @number: its inode's.
 * @id: its name on the wire.
 * @offered: its path has been sent.
 * @holders: a bit for each follower that has it.
 */
struct mvx_replica {
	dev_t device;
	unsigned long number;
	u32 id;
	bool offered;
	u8 holders;
};

/**
 * struct mvx_outbox - the leader's end of a stream
 * @batch: a message in the making.
 * @batch_len: its size so far.
 * @batch_room: the size of its buffer.
 * @batch_holds: how many of its records hold something back.
 * @batch_held_bytes: the payloads of those.
 * @batch_target: how many holds make a batch.
 * @flush_work: sends a batch that nothing else does.
 * @written: the position after the last record.
 * @resumed_at: when a thread last made a call, or came back from a stop.
 * @last_call: the position after the last record that must be checked.
 * @agreed: how far each follower has agreed.
 * @confirmed: how far all have.
 * @settled: how far what was held has taken effect too.
 * @awaited: how far they must agree before nothing waits on them.
 * @awaited_id: the oldest call known to be among those.
 * @progress_at: when the wait for them began, or they last agreed.
 * @exec_error: an answer to the last EXEC record that was not 0.
 * @exec_refuser: the follower that gave it.
 * @confirm_wait: where threads wait for them.
 * @holds: what is kept until they agree.
 * @replicas: by id, modulo their number.
 * @nr_replicas: the last id.
 * @unfinished: how many calls have been recorded and could still be redirected.
 * @turn: the thread that may run, or NULL.
 * @turn_queue: the threads that want to.
 * @turn_work: passes on a turn that was left for a call that then slept.
 */
struct mvx_outbox {
	struct mvx_msg *batch;
	size_t batch_len;
	size_t batch_room;
	unsigned int batch_holds;
	size_t batch_held_bytes;
	unsigned int batch_target;
	struct delayed_work flush_work;

	u64 written;
	unsigned long resumed_at;
	u64 last_call;
	u64 agreed[MVX_MAX_FOLLOWERS];
	u64 confirmed;
	u64 settled;
	u64 awaited;
	u32 awaited_id;
	unsigned long progress_at;
	int exec_error;
	unsigned int exec_refuser;
	wait_queue_head_t confirm_wait;

	struct mvx_holds holds;
	struct mvx_replica replicas[MVX_MAX_REPLICAS];
	u32 nr_replicas;

	atomic_t unfinished;
	struct mvx_thread *turn;
	struct list_head turn_queue;
	struct delayed_work turn_work;
};

/* A thread that waits for @len bytes of a file, to go in @buffer. */
struct mvx_fetch {
	struct mvx_thread *thread;
	void *buffer;
	u32 len;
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
 * @copies: this node's copies of the leader's replicas, or NULL.
 * @fetch: for bytes that those lack.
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
	struct file *copies[MVX_MAX_REPLICAS];
	struct mvx_fetch fetch;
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
