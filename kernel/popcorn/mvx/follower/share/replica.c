// SPDX-License-Identifier: GPL-2.0
/* Reading this node's own copy of a file; see mvx/leader/share/replica.c. */

#include <linux/file.h>
#include <linux/fs.h>

#include "mvx/calls/private.h"
#include "mvx/follower/inbox.h"
#include "mvx/follower/share/fetch.h"
#include "mvx/follower/share/replica.h"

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
	return file && !mvx_is_kernel_file(file) &&
	       vfs_iter_read(file, &iter, &pos, 0) == source->len &&
	       digest_matches(thread->session->hash, buffer, source->len, &source->digest);
}

static int fetch(struct mvx_thread *thread, const struct mvx_record *record, void *buffer)
{
	const struct mvx_source *source = mvx_body(record);
	struct mvx_msg_fetch request = {
		.at = READ_ONCE(inbox_of(thread->stream)->consumed) + record->size,
		.id = source->id,
		.kind = MVX_FETCH_SOURCE,
	};
	int len = mvx_fetch(thread, &request, buffer, source->len);

	return len ? min(len, 0) : mvx_out_of_step(thread);
}

/* Where the next @len bytes of the thread's read go, or NULL if they cannot be its. */
static void *next_piece(struct mvx_thread *thread, u32 len)
{
	const struct sc_output *output = thread->call.outputs;
	u32 filled = follower_of(thread)->filled;

	if (!thread->call.nr_outputs || output->unit != 1 || len > output->size - filled)
		return NULL;
	return output->buffer + filled;
}

int mvx_follow_data(struct mvx_thread *thread, const struct mvx_record *record)
{
	const struct mvx_data *data = mvx_body(record);
	void *buffer = next_piece(thread, data->len);

	if (!buffer)
		return mvx_out_of_step(thread);
	memcpy(buffer, data + 1, data->len);
	follower_of(thread)->filled += data->len;
	mvx_inbox_consume(thread);
	return 0;
}

/* Consume a SOURCE record. Unless it is an offer, its bytes are then in the call's buffer. */
int mvx_follow_source(struct mvx_thread *thread, const struct mvx_record *record)
{
	const struct mvx_source *source = mvx_body(record);
	struct mvx_stream *stream = thread->stream;
	struct file **slot = &inbox_of(stream)->copies[source->id % MVX_MAX_REPLICAS];
	struct mvx_msg_copy answer = { .id = source->id };
	void *buffer = next_piece(thread, source->len);

	if (!buffer)
		return mvx_out_of_step(thread);
	if (source->path_len) {
		open_copy(slot, (const char *)(source + 1));
		if (read_copy(thread, *slot, source, buffer))
			mvx_send(thread->session, MVX_MSG_COPY, stream->id, &answer.msg,
				 sizeof(answer));
	} else {
		if (!read_copy(thread, *slot, source, buffer) && fetch(thread, record, buffer))
			return -EINTR;
		follower_of(thread)->filled += source->len;
	}
	mvx_inbox_consume(thread);
	return 0;
}
