// SPDX-License-Identifier: GPL-2.0
/* A write to a pipe is deferred while the pipe has room for it. */

#include <linux/fs.h>
#include <linux/pipe_fs_i.h>

#include "mvx/hold/kinds.h"
#include "mvx/hold/pending.h"
#include "mvx/hold/write.h"

/* Writes leave pages partly empty, but two in a row fill more than one. */
#define PIPE_COST(len)	(2 * (size_t)(len))

static bool has_room(const struct pipe_inode_info *pipe, size_t len)
{
	long slots = READ_ONCE(pipe->max_usage);

	slots -= pipe_occupancy(READ_ONCE(pipe->head), READ_ONCE(pipe->tail)) + 1;
	return slots > 0 && PIPE_COST(len) <= slots * PAGE_SIZE;
}

static struct mvx_hold *pipe_claim(const struct mvx_output *output)
{
	const struct pipe_inode_info *pipe = output->file->private_data;
	struct file *file = output->file;
	struct mvx_backlog ahead;
	unsigned long key;

	/* A reader's SIGIO would come late. */
	if (!S_ISFIFO(file_inode(file)->i_mode) || (file->f_flags & O_DIRECT) ||
	    !mvx_is_proven_write(output) || !READ_ONCE(pipe->readers) ||
	    READ_ONCE(pipe->fasync_readers))
		return NULL;
	key = mvx_key(file);
	ahead = mvx_backlog_at(output->holds, key);
	if (ahead.foreign || !has_room(pipe, ahead.bytes + output->payload->len) ||
	    !mvx_may_count_on_room(output, key, READ_ONCE(pipe->writers) == 1 && !output->overlaps))
		return NULL;
	return mvx_defer(output, key);
}

static long pipe_write_held(struct mvx_hold *hold)
{
	struct kvec vec = mvx_unwritten(hold);
	struct iov_iter iter;
	struct kiocb kiocb;

	iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, vec.iov_len);
	/* A named pipe honours this as any pipe does, but refuses RWF_NOWAIT. */
	init_sync_kiocb(&kiocb, hold->file);
	kiocb.ki_flags |= IOCB_NOWAIT;
	return hold->file->f_op->write_iter(&kiocb, &iter);
}

const struct mvx_hold_kind mvx_hold_pipe = {
	.claim = pipe_claim,
	.write = pipe_write_held,
	.replaces_call = true,
};
