// SPDX-License-Identifier: GPL-2.0
/* An append to a log is deferred, once the file system has set its blocks aside. */

#include <linux/sched/signal.h>
/* This one needs the basic types first. */
#include <linux/falloc.h>

#include "mvx/hold/kinds.h"
#include "mvx/hold/pending.h"
#include "mvx/hold/write.h"

/* Reserving blocks would clear a set-id bit before the followers agree. */
static bool is_log(const struct file *file)
{
	const struct inode *inode = file_inode(file);

	return S_ISREG(inode->i_mode) && file->f_op->fallocate &&
	       (file->f_flags & (O_APPEND | O_DSYNC | O_DIRECT)) == O_APPEND && !IS_SYNC(inode) &&
	       !(inode->i_mode & (S_ISUID | S_ISGID)) && rlimit(RLIMIT_FSIZE) == RLIM_INFINITY;
}

/*
 * Take just the blocks that the write will, so that no other write fails early. The
 * last block of the write before it has been taken already.
 */
static bool reserve(struct file *file, const struct mvx_backlog *ahead, loff_t start, size_t len)
{
	loff_t block = min_t(loff_t, i_blocksize(file_inode(file)), PAGE_SIZE);

	if (start == ahead->file_end && start + len <= round_up(start, block))
		return true;
	return !vfs_fallocate(file, FALLOC_FL_KEEP_SIZE, start, len);
}

static struct mvx_hold *file_claim(const struct mvx_output *output)
{
	struct file *file = output->file;
	struct mvx_backlog ahead;
	struct mvx_hold *hold;
	loff_t start;

	/* Another append that is under way would take the same blocks. */
	if (!is_log(file) || READ_ONCE(output->holds->pending->watches_files) ||
	    atomic_read(mvx_appends_to(output->holds->pending, file)) > 1 ||
	    !mvx_is_proven_write(output))
		return NULL;
	ahead = mvx_backlog_at(output->holds, mvx_key(file));
	start = max(ahead.file_end, i_size_read(file_inode(file)));
	if (ahead.foreign || !reserve(file, &ahead, start, output->payload->len))
		return NULL;

	hold = mvx_defer(output, mvx_key(file));
	if (hold)
		hold->file_end = start + hold->len;
	return hold;
}

static long file_write(struct mvx_hold *hold)
{
	struct kvec vec = mvx_unwritten(hold);
	struct file *file = hold->file;
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, vec.iov_len);
	guard(mutex)(&file->f_pos_lock);
	return vfs_iter_write(file, &iter, &file->f_pos, RWF_APPEND);
}

const struct mvx_hold_kind mvx_hold_file = {
	.claim = file_claim,
	.write = file_write,
	.replaces_call = true,
	.stored = true,
};
