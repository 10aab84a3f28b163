// SPDX-License-Identifier: GPL-2.0
/*
 * Selective replication. When a stream keeps reading a file in large pieces, the
 * leader offers its path, with the digest of one piece. A follower that finds the
 * same bytes there says so, and from then on gets digests in place of data.
 *
 * Either copy can change at any time, so every piece is checked, and the leader
 * keeps it until then. A follower that finds other bytes asks for the leader's, and
 * is sent all further pieces.
 */

#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "mvx/arbiter.h"
#include "mvx/calls/loader.h"
#include "mvx/follower/inbox.h"
#include "mvx/hold/queue.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/replica.h"

/* stdio's look-ups read 4 KiB at a time and must stay queries, but they make no pread(). */
static u32 min_piece(const struct sc_call *call)
{
	return call->nr == __NR_pread64 ? MVX_MIN_REPLICA_PREAD : MVX_MIN_REPLICA_READ;
}

/* Reading a file of /proc or /sys can have effects. */
static bool is_kernel_file(const struct file *file)
{
	return file_inode(file)->i_sb->s_iflags & SB_I_NOEXEC;
}

bool mvx_may_use_replica(const struct sc_call *call, const struct file *file)
{
	return (call->nr == __NR_read || call->nr == __NR_pread64) && file &&
	       call->part >= min_piece(call) && S_ISREG(file_inode(file)->i_mode) &&
	       i_size_read(file_inode(file)) >= min_piece(call) && !is_kernel_file(file);
}

/* The stream's entry for @inode; or NULL, with a new one made. */
static struct mvx_replica *find_replica(struct mvx_stream *stream, const struct inode *inode)
{
	struct mvx_outbox *out = &stream->out;
	struct mvx_replica *replica;
	int i;

	for (i = 0; i < MVX_MAX_REPLICAS; i++) {
		replica = &out->replicas[i];
		if (replica->device == inode->i_sb->s_dev && replica->number == inode->i_ino)
			return replica;
	}
	guard(mutex)(&stream->lock);
	out->nr_replicas++;
	out->replicas[out->nr_replicas % MVX_MAX_REPLICAS] = (struct mvx_replica){
		.device = inode->i_sb->s_dev,
		.number = inode->i_ino,
		.id = out->nr_replicas,
	};
	return NULL;
}

static int offer(struct mvx_thread *thread, struct mvx_draft *draft, struct mvx_source *source)
{
	char *buffer __free(kfree) = kmalloc(PATH_MAX, GFP_KERNEL_ACCOUNT);
	const char *path;

	path = buffer ? file_path(thread->plan.file, buffer, PATH_MAX) : NULL;
	if (IS_ERR_OR_NULL(path))
		return 0;
	source->path_len = strlen(path) + 1;
	mvx_draft_add(draft, path, source->path_len);
	return mvx_outbox_write(thread, draft, NULL) < 0 ? -EINTR : 0;
}

static int refer(struct mvx_thread *thread, struct mvx_draft *draft, const struct sc_bytes *bytes)
{
	struct mvx_process *process = thread->process;
	struct mvx_hold *hold;

	if (!mvx_hold_fits(thread->stream, bytes->len) && mvx_outbox_drain(thread->stream))
		return -EINTR;
	hold = mvx_hold_new(thread->stream, bytes->data, bytes->len, 0);
	if (!hold)
		return 0;
	draft->flags = MVX_OWED;
	if (mvx_outbox_write(thread, draft, hold) < 0)
		return -EINTR;
	WRITE_ONCE(process->counts.local_bytes, process->counts.local_bytes + bytes->len);
	return 1;
}

/**
 * mvx_name_source - tell the followers where a read got its bytes, if that may help
 * @thread: a leader, about to write the read's RESULT.
 * @bytes: what it read.
 *
 * Return: 1 if the RESULT need not have them, 0 if it must, or -EINTR.
 */
int mvx_name_source(struct mvx_thread *thread, const struct sc_bytes *bytes)
{
	struct mvx_session *session = thread->session;
	const struct sc_call *call = &thread->call;
	struct file *file = thread->plan.file;
	struct mvx_replica *replica;
	struct mvx_source source;
	struct mvx_draft draft;

	if (bytes->len < min_piece(call))
		return 0;
	replica = find_replica(thread->stream, file_inode(file));
	if (!replica || (replica->offered &&
			 READ_ONCE(replica->holders) != GENMASK(session->nr_links - 1, 0)))
		return 0;

	source = (struct mvx_source){
		.offset = call->nr == __NR_read ? READ_ONCE(file->f_pos) - bytes->len :
						  call->run_args[3],
		.digest = siphash(bytes->data, bytes->len, &session->key),
		.id = replica->id,
		.len = bytes->len,
	};
	mvx_draft_init(&draft, MVX_REC_SOURCE, 0, &source, sizeof(source));
	if (replica->offered)
		return refer(thread, &draft, bytes);
	replica->offered = true;
	return offer(thread, &draft, &source);
}

/* Returns 0, -ENOMEM or -EPROTO. */
int mvx_receive_copy(struct mvx_stream *stream, unsigned int follower,
		     const struct mvx_msg_copy *msg)
{
	struct mvx_replica *replica = &stream->out.replicas[msg->id % MVX_MAX_REPLICAS];
	struct mvx_msg *data __free(kvfree) = NULL;
	struct mvx_session *session = stream->session;
	struct sc_bytes bytes;

	guard(mutex)(&stream->lock);
	if (replica->id == msg->id)
		WRITE_ONCE(replica->holders, msg->wanted ? 0 : replica->holders | BIT(follower));
	if (!msg->wanted || mvx_stopped(session) || mvx_is_alone(session))
		return 0;

	bytes = mvx_held_payload(stream, msg->wanted);
	if (!bytes.len)
		return -EPROTO;
	data = kvmalloc(sizeof(*data) + bytes.len, GFP_KERNEL);
	if (!data)
		return -ENOMEM;
	*data = (struct mvx_msg){ .session = session->id, .stream = stream->id };
	memcpy(data + 1, bytes.data, bytes.len);
	link_send(session->links[follower], LINK_CHANNEL_MVX, MVX_MSG_DATA, data,
		  sizeof(*data) + bytes.len);
	return 0;
}

static void open_copy(struct file **slot, const char *path)
{
	struct file *file = mvx_private_open(path);

	if (*slot)
		fput(*slot);
	*slot = IS_ERR(file) ? NULL : file;
}

static bool read_copy(struct mvx_thread *thread, struct file *file,
		      const struct mvx_source *source, void *buffer)
{
	struct kvec vec = { buffer, source->len };
	loff_t pos = source->offset;
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, vec.iov_len);
	return file && !is_kernel_file(file) &&
	       vfs_iter_read(file, &iter, &pos, 0) == source->len &&
	       siphash(buffer, source->len, &thread->session->key) == source->digest;
}

static int fetch(struct mvx_thread *thread, struct mvx_msg_copy *request, void *buffer, u32 len)
{
	struct mvx_stream *stream = thread->stream;
	struct mvx_inbox *in = &stream->in;
	int err;

	scoped_guard(mutex, &stream->lock)
		in->fetch = (struct mvx_fetch){ thread, buffer, len };
	mvx_send(thread->session, MVX_MSG_COPY, stream->id, &request->msg, sizeof(*request));
	err = wait_event_killable(thread->wait,
				  !READ_ONCE(in->fetch.thread) || mvx_stopped(thread->session));
	guard(mutex)(&stream->lock);
	in->fetch.thread = NULL;
	return err || mvx_stopped(thread->session) ? -EINTR : 0;
}

/* Returns 0, or -EPROTO if it is not what was asked for. The thread may have been killed. */
int mvx_receive_data(struct mvx_stream *stream, const void *data, size_t len)
{
	struct mvx_fetch *fetch = &stream->in.fetch;
	struct mvx_thread *thread;

	guard(mutex)(&stream->lock);
	thread = fetch->thread;
	if (!thread)
		return 0;
	if (len != fetch->len)
		return -EPROTO;
	memcpy(fetch->buffer, data, len);
	WRITE_ONCE(fetch->thread, NULL);
	wake_up(&thread->wait);
	return 0;
}

/* Consume a SOURCE record. Unless it is an offer, its bytes are then in the call's buffer. */
int mvx_follow_source(struct mvx_thread *thread, const struct mvx_record *record)
{
	const struct mvx_source *source = mvx_body(record);
	const struct sc_output *output = thread->call.outputs;
	struct mvx_stream *stream = thread->stream;
	struct file **slot = &stream->in.copies[source->id % MVX_MAX_REPLICAS];
	struct mvx_msg_copy answer = { .id = source->id };
	bool same;

	if (thread->call.nr_outputs != 1 || output->unit != 1 || source->len > output->size)
		return mvx_out_of_step(thread);
	if (source->path_len)
		open_copy(slot, (const char *)(source + 1));
	same = read_copy(thread, *slot, source, output->buffer);

	if (source->path_len && same) {
		mvx_send(thread->session, MVX_MSG_COPY, stream->id, &answer.msg, sizeof(answer));
	} else if (!source->path_len && !same) {
		answer.wanted = READ_ONCE(stream->in.consumed) + record->size;
		if (fetch(thread, &answer, output->buffer, source->len))
			return -EINTR;
	}
	mvx_inbox_consume(thread);
	return 0;
}
