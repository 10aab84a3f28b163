/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's sessions, streams and threads. */
#ifndef _POPCORN_MVX_LEADER_STATE_H
#define _POPCORN_MVX_LEADER_STATE_H

#include <linux/hashtable.h>
#include <linux/workqueue.h>

#include "core/assert.h"
#include "mvx/cache/pack.h"
#include "mvx/hold/pending.h"
#include "mvx/thread.h"

/* The writes to private pipes whose bytes differ, and have not been read; see parcel.c. */
struct mvx_parcels {
	struct mutex lock;	/* also covers each stream's senders */
	struct list_head list;
	unsigned int count;
	size_t bytes;
	const struct file_operations *guard;
};

/* The ids of streams that such bytes have come from. */
struct mvx_senders {
	unsigned int count;
	bool and_more;
	u32 ids[MVX_MAX_SENDERS];
};

/**
 * struct mvx_tree - a leader's session
 * @session: what every variant's has.
 * @pending: the output that its processes could miss.
 * @ahead: the bytes that its streams have sent, and that are not confirmed.
 * @interrupted: one of its threads has been, at no common point.
 * @parcels: its own.
 * @exposed: it has accepted a connection, or read from a socket that is not its own.
 * @trial_events: how many differences it has gone on past.
 * @fetches: how many pages its followers are waiting for.
 * @nr_origins: how many it has made.
 * @attach_lock: held while a file is mapped shared. Tokens are waited for under it.
 */
struct mvx_tree {
	struct mvx_session session;
	struct mvx_pending pending;
	atomic64_t ahead;
	bool interrupted;
	struct mvx_parcels parcels;
	bool exposed;
	atomic_t trial_events;
	atomic_t fetches;
	atomic64_t nr_origins;
	struct mutex attach_lock;	/* see above */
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

/* A thread used @cpu_ms between two calls, and the second ends at or before @position. */
struct mvx_stretch {
	u64 cpu_ms;
	u64 position;
};

#define MVX_NR_STRETCHES	20

/**
 * struct mvx_outbox - the leader's end of a stream
 * @stream: what both ends have.
 * @batch: a message in the making.
 * @batch_len: its size so far.
 * @batch_room: the size of its buffer.
 * @open_call: its last record, if that is a CALL which a RESULT can join; or NULL.
 * @batch_holds: how many of its records hold something back.
 * @batch_held_bytes: the payloads of those.
 * @batch_target: how many holds make a batch.
 * @extents: where it has the bytes of files.
 * @nr_extents: how many such places.
 * @flush_work: sends a batch that nothing else does.
 * @written: the position after the last record.
 * @allowed: how far that can go before credit and the links have to be looked at again.
 * @clock: that of the last RESULT. The turn covers it too.
 * @stretches: by the order of its CPU time, the longest stretch that may be unconfirmed.
 * @last_call: the position after the last record that must be checked.
 * @agreed: how far each follower has agreed.
 * @awaited: how far they must agree before nothing waits on them.
 * @awaited_at: when that last moved on.
 * @awaited_id: the oldest call known to be among those.
 * @progress_at: when the wait for them began, or they last agreed, by each link's clock.
 * @excused: how long they have lacked a CPU since then.
 * @answer: the highest that a follower has given to the last record that asked for one.
 * @answerer: the follower that gave it.
 * @objectors: a bit for each follower that has not answered 0.
 * @holds: what is kept until they agree, and how far they all have.
 * @last_key: the position after the last record that has a cookie's key.
 * @dead_keys: what that was when the watchdog last found dead ones.
 * @replicas: by id, modulo their number.
 * @nr_replicas: the last id.
 * @inputs: a ring of whom its threads have read from, or NULL; see client.c.
 * @nr_inputs: how many have gone into that.
 * @last_reset: the connection that a divergence last cost, with a reference; or NULL.
 * @senders: those that it has read parcels from.
 * @unfinished: how many calls have been recorded and could still be redirected.
 * @replacing: how many could still take the file from behind a descriptor that is opened later.
 * @first_replaced: the lowest of those descriptors. Under the turn.
 * @last_replaced: the highest.
 * @turn: the thread that may run, or NULL.
 * @turn_queue: the threads that want to.
 * @nr_new: how many threads have yet to have their first turn.
 * @turn_work: runs while threads want it; see mvx_turn_check().
 * @turn_checked: @written, when that last ran.
 * @last_token: the id of the token of the last thread that has left with one, or 0.
 * @turn_since: when @turn_last's slice began.
 * @turn_last: the thread that last had the turn. It is only compared.
 * @turn_taken: when it was last taken, in nanoseconds, if the threads run in parallel.
 * @running: those of them that have a log, and may be adding to it.
 * @nr_running: how many.
 * @runs: room for the body of a LOG record. The turn covers it.
 */
struct mvx_outbox {
	struct mvx_stream stream;
	struct mvx_msg *batch;
	size_t batch_len;
	size_t batch_room;
	struct mvx_record *open_call;
	unsigned int batch_holds;
	size_t batch_held_bytes;
	unsigned int batch_target;
	struct mvx_extent extents[MVX_MAX_EXTENTS];
	unsigned int nr_extents;
	struct delayed_work flush_work;

	u64 written;
	u64 allowed;
	u64 clock;
	struct mvx_stretch stretches[MVX_NR_STRETCHES];
	u64 last_call;
	u64 agreed[MVX_MAX_FOLLOWERS];
	u64 awaited;
	unsigned long awaited_at;
	u32 awaited_id;
	unsigned long progress_at[MVX_MAX_FOLLOWERS];
	unsigned long excused;
	int answer;
	unsigned int answerer;
	unsigned long objectors;

	struct mvx_holds holds;
	u64 last_key;
	u64 dead_keys;
	struct mvx_replica replicas[MVX_MAX_REPLICAS];
	u32 nr_replicas;
	struct mvx_input *inputs;
	u64 nr_inputs;
	struct sock *last_reset;
	struct mvx_senders senders;

	atomic_t unfinished;
	atomic_t replacing;
	u32 first_replaced;
	u32 last_replaced;
	struct mvx_thread *turn;
	struct list_head turn_queue;
	atomic_t nr_new;
	struct delayed_work turn_work;
	u64 turn_checked;
	u64 last_token;
	unsigned long turn_since;
	const struct mvx_thread *turn_last;
	u64 turn_taken;

	struct list_head running;
	unsigned int nr_running;
	struct mvx_log_runs *runs;
};

/**
 * struct mvx_plan - how a leader runs one call
 * @wait: not before the follower agrees.
 * @held: at once, with its effect held back.
 * @deferred: it is held, and the hold is all that runs now.
 * @replica: it is a read that the followers may be able to make for themselves.
 * @lags: at once, effect and all; the follower checks it later.
 * @any_write: it is a write that is not compared.
 * @relaxed: that is the policy.
 * @strict: that is.
 * @log: it is a write to one.
 * @early_log: that may be part of a banner.
 * @greeting: it is one; see greeting.c.
 * @query: it needs no partner; see query.c.
 * @yields: other threads may run before that query does.
 * @timeless: it is a random draw, at which nothing else happens.
 * @of_memory: the file that it resizes is there to be shared as memory.
 * @own_file: its bytes need not be the same.
 * @new_file: they may have a stamp.
 * @flushes: stores to shared files go first.
 * @atomic: without giving up the turn.
 * @asks: the followers say whether its cookie is the same as theirs.
 * @key: for that cookie, or 0.
 * @hold: what to keep until the follower agrees, or NULL.
 * @file: the call's first descriptor, or NULL. A held call acts on this very
 *	  file, whatever another thread does to the descriptor.
 * @closes: for a close, what @file was. It has no reference.
 * @source: the file that a sendfile() reads, if the module can copy from it.
 * @found: the file that an open() is to open, if that is known exactly.
 * @unfinished: the stream's count that the call is in, or NULL.
 * @replacing: the same for its other count.
 * @appends: the same for the session's count of appends to @file.
 */
struct mvx_plan {
	bool wait;
	bool held;
	bool deferred;
	bool replica;
	bool lags;
	bool any_write;
	bool relaxed;
	bool strict;
	bool log;
	bool early_log;
	bool greeting;
	bool query;
	bool of_memory;
	bool own_file;
	bool new_file;
	bool flushes;
	bool yields;
	bool timeless;
	bool atomic;
	bool asks;
	u64 key;
	struct mvx_hold *hold;
	struct file *file;
	const struct file *closes;
	struct file *source;
	struct path found;
	atomic_t *unfinished;
	atomic_t *replacing;
	atomic_t *appends;
};

/**
 * struct mvx_leader - one thread of a leader
 * @thread: what every variant's has.
 * @turn_node: its place in the queue for the turn.
 * @last_call: the position after its last CALL. The stream's lock covers it.
 * @running_node: its place among those that are running. The same lock covers it.
 * @log_limit: how far its log may go. The same lock covers it.
 * @log_renewed: what @last_call was when that last moved.
 * @logged_cpu_ns: its CPU time from that call to its last entries. The same lock covers it.
 * @full_logs: how often it has filled its log.
 * @log_mark: the position that it is to wait for when it has done so a few more times.
 * @refused: the position after its last send that a follower disagreed with, or 0.
 * @labelled: the same for its last write that became a parcel.
 * @hogs_since: when it was first seen to keep others waiting, since its last call; or 0.
 * @will_end: a follower has got to the next call, so the thread need not be interrupted.
 * @paused: it has recorded a PAUSE, and is to stop before it takes the turn again.
 * @has_token: it holds that of its address space.
 * @parked: it is between a record and its RESULT, where it holds that only in a fault.
 * @killed_at: its CPU time when it was first seen to run on although it is killed, or 0.
 * @at_tick: the digest of its registers when the coarse clock last moved on.
 * @yielded_at: when it last came back from a call in which others could run.
 * @quiet_draws: how many random draws it has made since.
 * @late_queries: how many queries, after its time was up.
 * @opened: 1 + the descriptor that it last opened, if it has since kept the turn and closed
 *	nothing; or 0.
 * @epoll_fd: the epoll set that it last used.
 * @plan: for its call. Not on the stack, since a thread can exit from the middle of one.
 */
struct mvx_leader {
	struct mvx_thread thread;
	struct list_head turn_node;
	u64 last_call;
	struct list_head running_node;
	u32 log_limit;
	u64 log_renewed;
	u64 logged_cpu_ns;
	unsigned int full_logs;
	u64 log_mark;
	u64 refused;
	u64 labelled;
	unsigned long hogs_since;
	bool will_end;
	bool paused;
	bool has_token;
	bool parked;
	u64 killed_at;
	u64 at_tick;
	unsigned long yielded_at;
	unsigned int quiet_draws;
	unsigned int late_queries;
	u64 opened;
	int epoll_fd;
	struct mvx_plan plan;
};

#define tree_of(base)	container_of_const(base, struct mvx_tree, session)
#define outbox_of(base)	container_of_const(base, struct mvx_outbox, stream)
#define leader_of(base)	container_of_const(base, struct mvx_leader, thread)

static inline struct mvx_holds *holds_of(const struct mvx_thread *thread)
{
	return &outbox_of(thread->stream)->holds;
}

static inline bool mvx_has_turn(const struct mvx_thread *thread)
{
	return READ_ONCE(outbox_of(thread->stream)->turn) == thread;
}

/* The thread has reached a compared call. */
static inline void mvx_count_call(struct mvx_thread *thread)
{
	thread->process->loading = false;
	leader_of(thread)->hogs_since = 0;
	leader_of(thread)->will_end = false;
	if (likely(!mvx_is_alone(thread->session)))
		WRITE_ONCE(thread->process->calls, thread->process->calls + 1);
}

/* Whether the thread goes on to its next call even if it is killed; see memory/order.c. */
static inline bool mvx_must_reach_call(const struct mvx_thread *thread)
{
	return leader_of(thread)->has_token && !READ_ONCE(thread->process->cut_short) &&
	       !mvx_stream_stopped(thread->stream);
}

#endif /* _POPCORN_MVX_LEADER_STATE_H */
