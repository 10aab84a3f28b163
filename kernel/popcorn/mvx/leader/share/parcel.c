// SPDX-License-Identifier: GPL-2.0
/*
 * A program may send its own child a struct with pointers in it, as sshd does. Bytes on a private
 * pipe leave nothing, so they may differ. Where they do, the leader keeps every variant's as a
 * parcel, and the real pipe gets as many random bytes, its label. A read that finds the label
 * gives each variant its own. So the kernel's pipe still does all the ordering, blocking and
 * polling, and whoever else gets to read it learns nothing.
 *
 * The parcels' lock comes after the session's and a stream's.
 */

#include <linux/file.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/socket.h>

#include "mvx/hold/queue.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/share/channel.h"
#include "mvx/leader/share/parcel.h"
#include "mvx/stop.h"
#include "mvx/tolerate/rules.h"
#include "syscall/rights.h"

/* So many bytes of a label are not found by chance. A shorter write must be the same. */
#define MIN_LABEL	8

enum { LABEL, LEADERS, FOLLOWERS };

/**
 * struct parcel - one write whose bytes differ
 * @node: in the tree's list, oldest first.
 * @channel: where they wait.
 * @position: the end of the write's CALL, in the first of @senders.
 * @senders: the stream that wrote them, and those that it has had parcels from.
 * @spoilt: one of those has diverged since.
 * @size: of each version.
 * @len: how many bytes the write took.
 * @done: how many of those have been read.
 * @versions: the label, the leader's bytes, and each follower's.
 */
struct parcel {
	struct list_head node;
	struct mvx_channel channel;
	u64 position;
	struct mvx_senders senders;
	bool spoilt;
	u32 size;
	u32 len;
	u32 done;
	u8 versions[];
};

static u8 *version(struct parcel *parcel, unsigned int which)
{
	return parcel->versions + which * parcel->size;
}

static struct mvx_parcels *parcels_of(struct mvx_session *session)
{
	return &tree_of(session)->parcels;
}

/* A pipe in which a parcel waits is opened by @guard. */
void mvx_parcels_init(struct mvx_parcels *parcels, const struct file_operations *guard)
{
	parcels->guard = guard;
	mutex_init(&parcels->lock);
	INIT_LIST_HEAD(&parcels->list);
}

static struct parcel *first_in(struct mvx_parcels *parcels, const struct inode *pipe)
{
	struct parcel *parcel;

	list_for_each_entry(parcel, &parcels->list, node)
		if (parcel->channel.pipe == pipe)
			return parcel;
	return NULL;
}

/* If so, @writer is the id of its stream. */
bool mvx_parcel_waits_in(struct mvx_session *session, const struct inode *pipe, u32 *writer)
{
	const struct parcel *parcel;

	guard(mutex)(&parcels_of(session)->lock);
	parcel = first_in(parcels_of(session), pipe);
	if (parcel)
		*writer = parcel->senders.ids[0];
	return parcel;
}

static void drop(struct mvx_parcels *parcels, struct parcel *parcel)
{
	WRITE_ONCE(parcels->count, parcels->count - 1);
	parcels->bytes -= parcel->size;
	list_del(&parcel->node);
	if (parcel->channel.pipe && !first_in(parcels, parcel->channel.pipe))
		mvx_pipe_guard(parcel->channel.pipe, NULL);
	mvx_channel_put(&parcel->channel);
	kvfree(parcel);
}

void mvx_parcels_destroy(struct mvx_parcels *parcels)
{
	while (parcels->count)
		drop(parcels, list_first_entry(&parcels->list, struct parcel, node));
}

static bool has_sender(const struct mvx_senders *senders, u32 id)
{
	for (int i = 0; i < senders->count; i++)
		if (senders->ids[i] == id)
			return true;
	return senders->and_more;
}

static void add_senders(struct mvx_senders *to, const struct mvx_senders *from)
{
	for (int i = 0; i < from->count; i++) {
		if (has_sender(to, from->ids[i]))
			continue;
		if (to->count < MVX_MAX_SENDERS)
			to->ids[to->count++] = from->ids[i];
		else
			to->and_more = true;
	}
	to->and_more |= from->and_more;
}

/* Directly or not. If it has had them from very many, from any. */
bool mvx_has_had_parcels_from(const struct mvx_stream *stream, const struct mvx_stream *sender)
{
	guard(mutex)(&parcels_of(stream->session)->lock);
	return has_sender(&outbox_of(stream)->senders, sender->id);
}

/* A fork has its parent's memory. */
void mvx_inherit_senders(struct mvx_stream *child, const struct mvx_stream *parent)
{
	guard(mutex)(&parcels_of(child->session)->lock);
	add_senders(&outbox_of(child)->senders, &outbox_of(parent)->senders);
}

/* @sender has diverged. Whoever reads what it has left behind diverges too. */
void mvx_spoil_parcels_from(const struct mvx_stream *sender)
{
	struct mvx_parcels *parcels = parcels_of(sender->session);
	struct parcel *parcel;

	guard(mutex)(&parcels->lock);
	list_for_each_entry(parcel, &parcels->list, node)
		parcel->spoilt |= has_sender(&parcel->senders, sender->id);
}

/* Whether the thread's call could become a parcel. */
bool mvx_is_private_write(const struct mvx_thread *thread, struct file *file)
{
	const struct sc_call *call = &thread->call;

	return file && (call->row->flags & SC_SEND) && sc_payload(call) &&
	       call->wanted >= MIN_LABEL && call->wanted <= MVX_MAX_PARCEL &&
	       mvx_has_rule(thread->session, POPCORN_RULE_PRIVATE_PIPES) &&
	       mvx_channel_is_private(file, thread->session->id);
}

/* For such a call that waits. One that is deferred has the same in its hold. */
struct mvx_hold *mvx_hold_private_write(struct mvx_thread *thread, struct file *file)
{
	const struct sc_field *payload = sc_payload(&thread->call);
	struct mvx_hold *hold = mvx_hold_new(holds_of(thread), payload->data, payload->len, 0);

	if (hold)
		hold->file = get_file(file);
	return hold;
}

static struct parcel *find(struct mvx_stream *stream, u64 position)
{
	struct parcel *parcel;

	list_for_each_entry_reverse(parcel, &parcels_of(stream->session)->list, node)
		if (parcel->senders.ids[0] == stream->id && parcel->position == position)
			return parcel;
	return NULL;
}

static bool make_room(struct mvx_parcels *parcels, size_t size)
{
	struct parcel *parcel, *next;

	list_for_each_entry_safe(parcel, next, &parcels->list, node)
		if (mvx_channel_is_closed(&parcel->channel))
			drop(parcels, parcel);
	return parcels->count < MVX_MAX_PARCELS && parcels->bytes + size <= MVX_MAX_PARCELS_BYTES;
}

/* Every version starts as the leader's, and the hold is left with the label. */
static struct parcel *pack(struct mvx_stream *stream, struct mvx_hold *hold)
{
	unsigned int nr_versions = FOLLOWERS + stream->session->nr_links;
	struct mvx_parcels *parcels = parcels_of(stream->session);
	struct parcel *parcel;

	if (!mvx_channel_is_private(hold->file, stream->session->id) || !make_room(parcels, hold->len))
		return NULL;
	parcel = kvzalloc(struct_size(parcel, versions, nr_versions * hold->len), GFP_KERNEL);
	if (!parcel || !mvx_channel_get(&parcel->channel, hold->file)) {
		kvfree(parcel);
		return NULL;
	}
	parcel->position = hold->position;
	parcel->senders = (struct mvx_senders){ .count = 1, .ids = { stream->id } };
	add_senders(&parcel->senders, &outbox_of(stream)->senders);
	parcel->size = hold->len;
	parcel->len = hold->len;
	for (int i = LEADERS; i < nr_versions; i++)
		memcpy(version(parcel, i), hold->payload, hold->len);
	get_random_bytes(version(parcel, LABEL), hold->len);
	memcpy(hold->payload, version(parcel, LABEL), hold->len);

	if (parcel->channel.pipe)
		mvx_pipe_guard(parcel->channel.pipe, parcels->guard);
	list_add_tail(&parcel->node, &parcels->list);
	WRITE_ONCE(parcels->count, parcels->count + 1);
	parcels->bytes += parcel->size;
	mvx_use_rule(stream->session, POPCORN_RULE_PRIVATE_PIPES);
	return parcel;
}

/* A follower has @theirs for a write that has not been made. Returns whether that may be. */
bool mvx_pack_parcel(struct mvx_stream *stream, unsigned int follower,
		     const struct mvx_msg_mismatch *account, struct sc_bytes theirs)
{
	struct mvx_thread *thread;
	struct parcel *parcel;
	struct mvx_hold *hold;

	if (!(account->flags & MVX_MISMATCH_PAYLOAD) || theirs.len < MIN_LABEL ||
	    theirs.len > MVX_MAX_PARCEL || !mvx_has_rule(stream->session, POPCORN_RULE_PRIVATE_PIPES))
		return false;
	guard(stream)(stream);
	hold = mvx_hold_at(&outbox_of(stream)->holds, account->position);
	if (!hold || !hold->file || hold->len != theirs.len)
		return false;
	guard(mutex)(&parcels_of(stream->session)->lock);
	parcel = find(stream, account->position) ?: pack(stream, hold);
	if (!parcel)
		return false;
	memcpy(version(parcel, FOLLOWERS + follower), theirs.data, theirs.len);
	thread = xa_load(&stream->threads, account->thread);
	if (thread)
		WRITE_ONCE(leader_of(thread)->labelled, account->position);
	return true;
}

static bool is_labelled(const struct mvx_thread *thread)
{
	const struct mvx_leader *self = leader_of(thread);

	return self->plan.wait && READ_ONCE(self->labelled) == self->last_call;
}

/* If its parcel has gone, so has every reader. */
static void write_label(struct mvx_thread *thread)
{
	const struct sc_field *payload = sc_payload(&thread->call);
	struct parcel *parcel;

	guard(mutex)(&parcels_of(thread->session)->lock);
	parcel = find(thread->stream, leader_of(thread)->last_call);
	if (parcel)
		memcpy((void *)payload->data, version(parcel, LABEL), payload->len);
	else
		memset((void *)payload->data, 0, payload->len);
}

/* What is read at @fd may leave the tree from now on. Returns whether a parcel waits there. */
static bool give_away(struct mvx_session *session, int fd)
{
	struct mvx_parcels *parcels = parcels_of(session);
	struct file *file __free(fput) = fget_raw(fd);
	struct parcel *parcel;

	if (!file)
		return false;
	guard(mutex)(&parcels->lock);
	mvx_channel_disown(file);
	list_for_each_entry(parcel, &parcels->list, node)
		if (mvx_channel_ends_at(&parcel->channel, file))
			return true;
	return false;
}

static bool give_away_passed(void *session, int fd)
{
	return give_away(session, fd);
}

static bool passes_parcel(struct mvx_thread *thread, struct file *carrier)
{
	if (!thread->call.address.len && carrier &&
	    mvx_channel_is_private(carrier, thread->session->id))
		return false;
	return sc_visit_passed_fds(&thread->call, give_away_passed, thread->session);
}

/* The thread's call has been agreed, and is about to run. Returns whether it lets a parcel out. */
bool mvx_before_channels(struct mvx_thread *thread)
{
	const struct sc_call *call = &thread->call;
	bool escapes = false;

	if (unlikely(is_labelled(thread)))
		write_label(thread);
	else if (call->row->action == SC_DO_FORWARD || call->row->action == SC_DO_SPLICE)
		escapes = give_away(thread->session, call->args[0]);
	else if (call->row->action == SC_DO_SENDFILE)
		escapes = give_away(thread->session, call->args[1]);
	else if (call->control.len)
		escapes = passes_parcel(thread, leader_of(thread)->plan.file);
	return escapes;
}

/**
 * struct reading - what a read has brought
 * @file: where from.
 * @bytes: the leader's.
 * @len: how many.
 * @consumes: they have left the pipe.
 * @spoilt: a parcel among them was.
 * @followers: what each follower is to have, once that differs; else NULL.
 */
struct reading {
	struct file *file;
	u8 *bytes;
	u32 len;
	bool consumes;
	bool spoilt;
	u8 *followers;
};

/* How much of the rest of @parcel's label starts at @at. */
static u32 label_at(struct parcel *parcel, const struct reading *reading, u32 at)
{
	const u8 *label = version(parcel, LABEL) + parcel->done;
	u32 left = parcel->len - parcel->done, missing;
	u32 same = mvx_first_difference(reading->bytes + at, reading->len - at, label, left);
	u8 next[MIN_LABEL];

	if (same >= MIN_LABEL || !same)
		return same;
	/* The rest of one that has been begun is what comes next. */
	if (parcel->done || !reading->consumes)
		return !at && (same == left || same == reading->len) ? same : 0;
	missing = MIN_LABEL - same;
	return at + same == reading->len && left >= MIN_LABEL &&
	       mvx_channel_peek(reading->file, next, missing) == missing &&
	       !memcmp(next, label + same, missing) ? same : 0;
}

static int unpack(struct mvx_thread *thread, struct parcel *parcel, struct reading *reading)
{
	unsigned int nr_links = thread->session->nr_links;
	u32 at, len = 0;

	for (at = 0; at < reading->len && !(len = label_at(parcel, reading, at)); at++)
		continue;
	if (!len)
		return 0;
	if (!reading->followers) {
		reading->followers = kvmalloc_array(nr_links, reading->len, GFP_KERNEL_ACCOUNT);
		if (!reading->followers)
			return -ENOMEM;
		for (int i = 0; i < nr_links; i++)
			memcpy(reading->followers + i * reading->len, reading->bytes, reading->len);
	}
	memcpy(reading->bytes + at, version(parcel, LEADERS) + parcel->done, len);
	for (int i = 0; i < nr_links; i++)
		memcpy(reading->followers + i * reading->len + at,
		       version(parcel, FOLLOWERS + i) + parcel->done, len);
	add_senders(&outbox_of(thread->stream)->senders, &parcel->senders);
	reading->spoilt |= parcel->spoilt;
	parcel->done += reading->consumes ? len : 0;
	return 0;
}

static int unpack_all(struct mvx_thread *thread, struct reading *reading)
{
	struct mvx_parcels *parcels = parcels_of(thread->session);
	struct parcel *parcel, *next;

	guard(mutex)(&parcels->lock);
	list_for_each_entry_safe(parcel, next, &parcels->list, node) {
		if (!mvx_channel_ends_at(&parcel->channel, reading->file))
			continue;
		if (unpack(thread, parcel, reading))
			return -ENOMEM;
		if (parcel->done >= parcel->len)
			drop(parcels, parcel);
		cond_resched();
	}
	return 0;
}

static int write_own(struct mvx_thread *thread, const struct reading *reading, unsigned int follower)
{
	struct mvx_data body = { reading->len, link_node(thread->session->links[follower]) };
	struct mvx_draft draft;

	mvx_draft_init(&draft, MVX_REC_OWN, 0, &body, sizeof(body));
	mvx_draft_add(&draft, reading->followers + follower * reading->len, reading->len);
	return mvx_outbox_write(thread, &draft, NULL) < 0 ? -EINTR : 0;
}

static int deliver(struct mvx_thread *thread, const struct sc_bytes *bytes)
{
	struct reading reading = {
		.file = leader_of(thread)->plan.file,
		.bytes = (u8 *)bytes->data,
		.len = bytes->len,
		.consumes = !(sc_msg_flags(&thread->call) & MSG_PEEK),
	};
	int err = unpack_all(thread, &reading);

	if (err || (reading.followers && reading.len > LINK_MAX_PAYLOAD / 2))
		err = mvx_out_of_memory(thread);
	else if (reading.spoilt)
		err = -EPERM;
	for (int i = 0; !err && reading.followers && i < thread->session->nr_links; i++)
		err = write_own(thread, &reading, i);
	kvfree(reading.followers);
	return err;
}

/* The write has taken only @ret bytes, or none. */
static void shorten(struct mvx_thread *thread, long ret)
{
	struct mvx_parcels *parcels = parcels_of(thread->session);
	struct parcel *parcel;

	guard(mutex)(&parcels->lock);
	parcel = find(thread->stream, leader_of(thread)->last_call);
	if (!parcel)
		return;
	parcel->len = max(ret, 0);
	if (parcel->done >= parcel->len)
		drop(parcels, parcel);
}

/* If another thread has changed these numbers, an outsider may get labels, and no more. */
static void adopt(struct mvx_thread *thread, const int *ends)
{
	for (int i = 0; i < 2; i++) {
		struct file *file __free(fput) = fget(ends[i]);

		if (file)
			mvx_channel_adopt(file, thread->session->id);
	}
}

/*
 * The thread's call has returned @ret and written @outputs. Returns 0, -EINTR, or -EPERM if it
 * has read a spoilt parcel.
 */
int mvx_after_channels(struct mvx_thread *thread, long ret, const struct sc_bytes *outputs)
{
	const struct sc_call *call = &thread->call;

	if (!ret && call->row->action == SC_DO_PAIR && call->nr_outputs)
		adopt(thread, outputs[0].data);
	if (likely(!READ_ONCE(parcels_of(thread->session)->count)))
		return 0;
	if (is_labelled(thread))
		shorten(thread, ret);
	else if (call->len && call->nr_outputs && call->row->class == SC_INPUT &&
		 leader_of(thread)->plan.file)
		return deliver(thread, outputs);
	return 0;
}
