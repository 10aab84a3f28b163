// SPDX-License-Identifier: GPL-2.0
/*
 * Stores reach a file as they would through a mapping: only the bytes that have changed,
 * never past its end, whatever the open file's flags are, and without telling inotify.
 */

#include <linux/pagemap.h>
#include <linux/shmem_fs.h>
#include <linux/uio.h>

#include "mvx/leader/memory/write.h"

/**
 * struct change - one page's
 * @index: the page.
 * @len: how much of it is in the file.
 * @stored: what it has now.
 * @twin: what it had.
 * @merged: room for what the file is to have.
 */
struct change {
	pgoff_t index;
	size_t len;
	u8 *stored;
	const u8 *twin;
	struct page *merged;
};

static void merge(u8 *into, const struct change *change)
{
	for (size_t i = 0; i < change->len; i++)
		if (change->stored[i] != change->twin[i])
			into[i] = change->stored[i];
}

/* A seal against future writes leaves mappings alone, and would refuse write(). */
static int write_to_memory(struct file *file, const struct change *change)
{
	struct folio *folio;
	int err = shmem_get_folio(file_inode(file), change->index, 0, &folio, SGP_CACHE);

	/* It has been truncated meanwhile. */
	if (err)
		return err == -EINVAL ? 0 : err;

	merge(page_address(folio_file_page(folio, change->index)), change);
	flush_dcache_folio(folio);
	folio_mark_dirty(folio);
	folio_unlock(folio);
	folio_put(folio);
	return file_update_time(file);
}

static int write_run(struct file *file, const struct change *change, size_t start, size_t end)
{
	struct iov_iter iter;
	struct kiocb kiocb;
	struct bio_vec vec;
	long ret;

	bvec_set_page(&vec, change->merged, end - start, start);
	iov_iter_bvec(&iter, ITER_SOURCE, &vec, 1, end - start);
	init_sync_kiocb(&kiocb, file);
	kiocb.ki_flags &= ~(IOCB_APPEND | IOCB_DIRECT | IOCB_DSYNC | IOCB_SYNC);
	kiocb.ki_pos = ((loff_t)change->index << PAGE_SHIFT) + start;

	file_start_write(file);
	ret = file->f_op->write_iter(&kiocb, &iter);
	file_end_write(file);
	return ret < 0 ? ret : iov_iter_count(&iter) ? -ENOSPC : 0;
}

/* The first word from @at on that has changed, or that has not; or the end. */
static size_t next_word(const struct change *change, size_t at, bool changed)
{
	for (; at < change->len; at += sizeof(long))
		if (!!memcmp(change->stored + at, change->twin + at,
			     min(sizeof(long), change->len - at)) == changed)
			return at;
	return change->len;
}

/* Whole words make far fewer runs than bytes. The rest of each is as the file has it now. */
static int write_to_disk(const struct mvx_mapped *mapped, const struct change *change)
{
	int err = mvx_mapped_read(mapped, change->index, change->merged);
	size_t start, end = 0;

	if (err)
		return change->index < mvx_mapped_end(mapped) ? -EIO : 0;

	merge(page_address(change->merged), change);
	while (!err && (start = next_word(change, end, true)) < change->len) {
		end = next_word(change, start, false);
		err = write_run(mapped->file, change, start, end);
	}
	return err;
}

/* Linux would have raised SIGBUS at the store, or lost the page in writeback. */
static void report_failure(struct mvx_origin *origin, int err)
{
	struct event *event;

	event = event_begin("write-failed", &origin->mapper,
			    "stores to a shared mapping of %s could not be written: %pe",
			    origin->name, ERR_PTR(err));
	event_number(event, "errno", -err);
	event_end(event);
	mapping_set_error(origin->inode->i_mapping, err);
	WRITE_ONCE(tree_of(origin->session)->pending.lost, true);
}

/* Returns 0, an error, or 1 if the page is no longer what was compared. */
static int write_page(struct mvx_origin *origin, const struct mvx_changes *changes,
		      const struct mvx_change *listed, struct change *change)
{
	struct file *file = origin->file->file;
	int err = mvx_object_read(&origin->object, listed->index, change->stored);

	if (err)
		return err;

	/* The kernel clears a word at a thread's exit, with the token or without. */
	change->len = mvx_bytes_in_page(changes->size, listed->index);
	if (siphash(change->stored, change->len, changes->key) != listed->digest)
		return 1;

	/* Somebody has cut the page off since it was stored to, and may have made the file grow. */
	if (listed->index >= mvx_mapped_lowest_end(origin->file, &(u64){ origin->cuts }))
		return 0;

	change->index = listed->index;
	change->twin = mvx_object_twin(&origin->object, listed->index);
	change->len = min(change->len, mvx_bytes_in_page(i_size_read(origin->inode), listed->index));
	return shmem_mapping(file->f_mapping) ? write_to_memory(file, change) :
						write_to_disk(origin->file, change);
}

/* The followers have the same @changes. Returns -1, or a page that has changed since. */
s64 mvx_write_changes(struct mvx_origin *origin, const struct mvx_changes *changes)
{
	const struct cred *own = override_creds(origin->cred);
	struct change change = {
		.stored = kmalloc(PAGE_SIZE, GFP_KERNEL | __GFP_NOFAIL),
		.merged = alloc_page(GFP_KERNEL | __GFP_NOFAIL),
	};
	int ret = 0, err = 0;
	unsigned int i;

	for (i = 0; i < changes->count; i++) {
		ret = write_page(origin, changes, &changes->pages[i], &change);
		if (ret > 0)
			break;
		err = err ?: ret;
		cond_resched();
	}

	revert_creds(own);
	kfree(change.stored);
	put_page(change.merged);
	if (err)
		report_failure(origin, err);
	return ret > 0 ? changes->pages[i].index : -1;
}
