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

#include "mvx/calls/private.h"
#include "mvx/hold/queue.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/share/replica.h"

/* stdio's look-ups read 4 KiB at a time and must stay queries, but they make no pread(). */
static u32 min_piece(const struct sc_call *call)
{
	return call->row->action == SC_DO_PREAD ? MVX_MIN_REPLICA_PREAD : MVX_MIN_REPLICA_READ;
}

bool mvx_may_use_replica(const struct sc_call *call, const struct file *file)
{
	return (call->row->action == SC_DO_READ || call->row->action == SC_DO_PREAD) && file &&
	       call->len >= min_piece(call) && S_ISREG(file_inode(file)->i_mode) &&
	       i_size_read(file_inode(file)) >= min_piece(call) && !mvx_is_kernel_file(file);
}

/* The stream's entry for @inode; or NULL, with a new one made. */
static struct mvx_replica *find_replica(struct mvx_stream *stream, const struct inode *inode)
{
	struct mvx_outbox *out = outbox_of(stream);
	struct mvx_replica *replica;
	int i;

	for (i = 0; i < MVX_MAX_REPLICAS; i++) {
		replica = &out->replicas[i];
		if (replica->device == inode->i_sb->s_dev && replica->number == inode->i_ino)
			return replica;
	}
	guard(stream)(stream);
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

	path = buffer ? file_path(leader_of(thread)->plan.file, buffer, PATH_MAX) : NULL;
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

	if (!mvx_hold_fits(holds_of(thread), bytes->len) && mvx_outbox_drain(thread->stream))
		return -EINTR;
	hold = mvx_hold_new(holds_of(thread), bytes->data, bytes->len, 0);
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
 * @bytes: a piece of what it read.
 * @at: where in the file that starts.
 *
 * Return: 1 if they need not be sent, 0 if they must, or -EINTR.
 */
int mvx_name_source(struct mvx_thread *thread, const struct sc_bytes *bytes, loff_t at)
{
	struct mvx_session *session = thread->session;
	const struct sc_call *call = &thread->call;
	struct file *file = leader_of(thread)->plan.file;
	struct mvx_replica *replica;
	struct mvx_source source;
	struct mvx_draft draft;

	if (bytes->len < min_piece(call))
		return 0;
	replica = find_replica(thread->stream, file_inode(file));
	if (!replica || mvx_is_alone(session) ||
	    (replica->offered && (READ_ONCE(session->active) & ~READ_ONCE(replica->holders))))
		return 0;

	source = (struct mvx_source){
		.offset = at,
		.digest = digest_of(session->hash, bytes->data, bytes->len),
		.id = replica->id,
		.len = bytes->len,
	};
	mvx_draft_init(&draft, MVX_REC_SOURCE, 0, &source, sizeof(source));
	if (replica->offered)
		return refer(thread, &draft, bytes);
	replica->offered = true;
	return offer(thread, &draft, &source);
}

static struct mvx_replica *replica_by_id(struct mvx_stream *stream, u32 id)
{
	struct mvx_replica *replica = &outbox_of(stream)->replicas[id % MVX_MAX_REPLICAS];

	lockdep_assert_held(&stream->lock);
	return replica->id == id ? replica : NULL;
}

void mvx_receive_copy(struct mvx_stream *stream, unsigned int follower,
		      const struct mvx_msg_copy *msg)
{
	struct mvx_replica *replica;

	guard(stream)(stream);
	replica = replica_by_id(stream, msg->id);
	if (replica)
		WRITE_ONCE(replica->holders, replica->holders | BIT(follower));
}

/* A follower's copy has other bytes. Returns 0, -ENOMEM or -EPROTO. */
int mvx_serve_source(struct mvx_stream *stream, unsigned int follower,
		     const struct mvx_msg_fetch *msg)
{
	struct mvx_msg_data *reply __free(kvfree) = NULL;
	struct mvx_session *session = stream->session;
	struct mvx_replica *replica;
	struct sc_bytes bytes;

	guard(stream)(stream);
	replica = replica_by_id(stream, msg->id);
	if (replica)
		WRITE_ONCE(replica->holders, 0);
	if (mvx_stream_stopped(stream) || !mvx_link_is_active(session, follower))
		return 0;

	bytes = mvx_held_payload(&outbox_of(stream)->holds, msg->at);
	if (!bytes.len)
		return -EPROTO;
	reply = kvmalloc(sizeof(*reply) + bytes.len, GFP_KERNEL);
	if (!reply)
		return -ENOMEM;
	*reply = (struct mvx_msg_data){ msg->msg, msg->tag };
	memcpy(reply + 1, bytes.data, bytes.len);
	link_queue(session->links[follower], LINK_CHANNEL_MVX, MVX_MSG_DATA, reply,
		   sizeof(*reply) + bytes.len);
	stream->queued = true;
	return 0;
}
