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

/*
 * Another append that is under way would take the same blocks. If this one waited for the
 * followers too, so would the next, and a busy log would never get out of that.
 */
static bool is_only_append(const struct mvx_output *output)
{
	atomic_t *appends = mvx_appends_to(output->holds->pending, output->file);

	if (likely(atomic_read(appends) == 1))
		return true;

	if (atomic_dec_return(appends) == 0)
		wake_up_var(appends);
	if (wait_var_event_timeout(appends, !atomic_cmpxchg(appends, 0, 1),
				   msecs_to_jiffies(MVX_APPEND_WAIT_MS)))
		return true;
	atomic_inc(appends);
	return false;
}

static struct mvx_hold *file_claim(const struct mvx_output *output)
{
	struct file *file = output->file;
	struct mvx_backlog ahead;
	struct mvx_hold *hold;
	loff_t start;

	if (!is_log(file) || READ_ONCE(output->holds->pending->watches_files) ||
	    !mvx_is_proven_write(output) || !is_only_append(output))
		return NULL;
	ahead = mvx_backlog_at(output->holds, mvx_key(file));
	start = max(ahead.file_end, i_size_read(file_inode(file)));
	if (!reserve(file, &ahead, start, output->payload->len))
		return NULL;
	if (ahead.foreign)
		mvx_follow_pending(output->holds);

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
