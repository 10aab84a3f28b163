/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a leader does one way and a follower another. The rest of MVX is
 * written against this, and names neither.
 */
#ifndef _POPCORN_MVX_ROLE_H
#define _POPCORN_MVX_ROLE_H

#include <linux/types.h>

struct link;
struct mvx_msg;
struct mvx_object;
struct mvx_point;
struct mvx_session;
struct mvx_stream;
struct mvx_thread;
struct popcorn_task_ops;

/* Finds out something that only a leader can. May fill in @data. */
typedef long mvx_question_t(struct mvx_thread *thread, void *data);

/**
 * struct mvx_role - the leader's or the follower's half of MVX
 * @leads: which.
 * @task_ops: the hooks of its tasks.
 * @session_size: of its own struct, which starts with a &struct mvx_session.
 * @stream_size: the same for a &struct mvx_stream.
 * @thread_size: the same for a &struct mvx_thread.
 * @session_init: fills in its own struct.
 * @session_destroy: frees what that holds. Optional.
 * @stream_init: returns 0 or -ENOMEM.
 * @stream_destroy: undoes that.
 * @thread_init: optional.
 * @thread_destroy: frees what its own struct holds.
 * @joined: a thread is in its stream. The stream's lock is held.
 * @left: it is out again; @killed, if with its whole process. The same lock is held.
 * @stop: the stream has stopped. The same lock is held. Optional.
 * @waive: it goes on alone. The same lock is held. Only a leader can.
 * @drop: a follower is lost. Returns whether the others are enough to go on with. The
 *	  session's lock is held. Only a leader can.
 * @end: the session has stopped, and no lock is held.
 * @review: act on a change in a stream, where that needs the session's lock.
 * @check: the watchdog's look at a session.
 * @receive: a message for a session. Returns 0, or -EPROTO if it is malformed.
 * @enter: a thread that runs in parallel needs the turn. @may_stop: it is at the start of a call.
 * @leave: it is on its way back to user mode.
 * @may_run_parallel: 0 if the thread's stream can, or an error. Only a leader can tell.
 * @call: run the thread's captured call.
 * @read_clock: capture and run a reading of a clock, or of the time of day.
 * @meet: come to a point that has no result. @wait: the leader may not pass it first.
 * @share: give every variant the leader's answer to @ask, and its @size bytes of @data.
 * @may_load: the loader's attempt to open @path gave @err. Returns what it is to get.
 * @get_page: find out what page @index of a view has. The mapping stops before @end.
 * @get_shared: the thread has touched shared memory: page @index of @object, if that is set.
 * @examine_mapping: what an mmap(), mprotect() or shmat() is to map. Only a leader can tell.
 * @sync_mapping: make the stores that an msync() is about last. Only a leader can.
 * @unmapped: the thread has unmapped part of a view or an object.
 * @tick: let the coarse clock move on.
 * @sample: the thread is on its way to user mode, and was asked to look at itself.
 * @unblocked: the thread has unblocked a signal that has a handler, or is about to run one.
 * @abandon_locks: it is about to leave its program, and still has its memory.
 *
 * Those that return an error give -EINTR if the thread is being killed.
 */
struct mvx_role {
	bool leads;
	const struct popcorn_task_ops *task_ops;
	size_t session_size;
	size_t stream_size;
	size_t thread_size;

	void (*session_init)(struct mvx_session *session);
	void (*session_destroy)(struct mvx_session *session);
	int (*stream_init)(struct mvx_stream *stream);
	void (*stream_destroy)(struct mvx_stream *stream);
	void (*thread_init)(struct mvx_thread *thread);
	void (*thread_destroy)(struct mvx_thread *thread);
	void (*joined)(struct mvx_thread *thread);
	void (*left)(struct mvx_thread *thread, bool killed);
	void (*stop)(struct mvx_stream *stream);
	void (*waive)(struct mvx_stream *stream);
	bool (*drop)(struct mvx_session *session, const struct link *link, const char *reason);
	void (*end)(struct mvx_session *session);
	void (*review)(struct mvx_stream *stream);
	void (*check)(struct mvx_session *session);
	int (*receive)(struct mvx_session *session, struct link *link, u16 type,
		       const struct mvx_msg *msg, u32 len);

	int (*enter)(struct mvx_thread *thread, bool may_stop);
	void (*leave)(struct mvx_thread *thread);
	mvx_question_t *may_run_parallel;

	long (*call)(struct mvx_thread *thread);
	long (*read_clock)(struct mvx_thread *thread);
	int (*meet)(struct mvx_thread *thread, const struct mvx_point *point, bool wait);
	long (*share)(struct mvx_thread *thread, mvx_question_t *ask, void *data, u32 size);
	int (*may_load)(struct mvx_thread *thread, const char *path, int err);
	void (*get_page)(struct mvx_thread *thread, u32 view, pgoff_t index, pgoff_t end);
	void (*get_shared)(struct mvx_thread *thread, struct mvx_object *object, pgoff_t index);
	mvx_question_t *examine_mapping;
	mvx_question_t *sync_mapping;
	void (*unmapped)(struct mvx_thread *thread);
	int (*tick)(struct mvx_thread *thread);
	void (*sample)(struct mvx_thread *thread);
	void (*unblocked)(struct mvx_thread *thread);
	void (*abandon_locks)(struct mvx_thread *thread);
};

#endif /* _POPCORN_MVX_ROLE_H */
