// SPDX-License-Identifier: GPL-2.0
/*
 * No one signal finds every change to a file. Its times move before its bytes do,
 * and only by the tick; and a store through a mapping tells nobody. But whoever
 * changes a local file either has it open for writing, or has closed it since, or
 * has truncated it by name. fsnotify reports the last two. Any other file is taken
 * to change all the time.
 */

#include <linux/bvec.h>
#include <linux/file.h>
#include <linux/fsnotify_backend.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "mvx/memory/mapped.h"

struct mvx_watch {
	struct fsnotify_mark mark;
	atomic64_t changes;
};

static struct fsnotify_group *watches;
static DEFINE_XARRAY_ALLOC1(all_mapped);
static u32 next_id;

static int count_change(struct fsnotify_mark *mark, u32 mask, struct inode *inode,
			struct inode *dir, const struct qstr *name, u32 cookie)
{
	atomic64_inc(&container_of(mark, struct mvx_watch, mark)->changes);
	return 0;
}

static void free_watch(struct fsnotify_mark *mark)
{
	kfree(container_of(mark, struct mvx_watch, mark));
}

static const struct fsnotify_ops watch_ops = {
	.handle_inode_event = count_change,
	.free_mark = free_watch,
};

/* A file without a name may be a memfd, whose writers are not counted. */
static bool tells_of_changes(const struct file *file)
{
	const struct inode *inode = file_inode(file);

	if (!inode->i_nlink || (file->f_path.dentry->d_flags & DCACHE_OP_REVALIDATE))
		return false;
	return (inode->i_sb->s_type->fs_flags & FS_REQUIRES_DEV) ||
	       inode->i_sb->s_magic == TMPFS_MAGIC || inode->i_sb->s_magic == RAMFS_MAGIC;
}

static struct mvx_watch *watch_new(struct file *file)
{
	struct mvx_watch *watch;

	watch = tells_of_changes(file) ? kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT) : NULL;
	if (!watch)
		return NULL;
	atomic64_set(&watch->changes, 1);
	fsnotify_init_mark(&watch->mark, watches);
	watch->mark.mask = FS_MODIFY | FS_CLOSE_WRITE;
	if (!fsnotify_add_inode_mark(&watch->mark, file_inode(file), 0))
		return watch;
	fsnotify_put_mark(&watch->mark);
	return NULL;
}

struct mvx_mapped *mvx_mapped_new(u64 session, struct file *file)
{
	struct mvx_mapped *mapped = kzalloc(sizeof(*mapped), GFP_KERNEL_ACCOUNT);

	if (!mapped)
		return NULL;
	kref_init(&mapped->ref);
	mapped->session = session;
	mapped->file = get_file(file);
	mapped->watch = watch_new(file);
	if (xa_alloc_cyclic(&all_mapped, &mapped->id, mapped, xa_limit_32b, &next_id,
			    GFP_KERNEL) >= 0)
		return mapped;
	mvx_mapped_put(mapped);
	return NULL;
}

struct mvx_mapped *mvx_mapped_find(u64 session, u32 id)
{
	struct mvx_mapped *mapped;

	guard(rcu)();
	mapped = xa_load(&all_mapped, id);
	if (mapped && mapped->session == session && kref_get_unless_zero(&mapped->ref))
		return mapped;
	return NULL;
}

static void release(struct kref *ref)
{
	struct mvx_mapped *mapped = container_of(ref, struct mvx_mapped, ref);

	xa_cmpxchg(&all_mapped, mapped->id, mapped, NULL, 0);
	if (mapped->watch) {
		fsnotify_destroy_mark(&mapped->watch->mark, watches);
		fsnotify_put_mark(&mapped->watch->mark);
	}
	fput(mapped->file);
	kfree_rcu(mapped, rcu);
}

void mvx_mapped_put(struct mvx_mapped *mapped)
{
	if (mapped)
		kref_put(&mapped->ref, release);
}

/* The file has not changed between two calls that give the same number, unless that is 0. */
u64 mvx_mapped_version(const struct mvx_mapped *mapped)
{
	if (!mapped->watch || inode_is_open_for_write(file_inode(mapped->file)))
		return 0;
	/* __fput() notifies before it stops counting the file as a writer. */
	smp_rmb();
	return atomic64_read(&mapped->watch->changes);
}

/* Returns 0; -EINTR if current is being killed; or -ENODATA, where Linux raises SIGBUS. */
int mvx_mapped_read(const struct mvx_mapped *mapped, pgoff_t index, struct page *page)
{
	loff_t pos = (loff_t)index << PAGE_SHIFT;
	struct iov_iter iter;
	struct bio_vec vec;
	long got;

	if (index >= MAX_LFS_FILESIZE >> PAGE_SHIFT)
		return -ENODATA;
	bvec_set_page(&vec, page, PAGE_SIZE, 0);
	iov_iter_bvec(&iter, ITER_DEST, &vec, 1, PAGE_SIZE);
	got = vfs_iter_read(mapped->file, &iter, &pos, 0);
	if (got <= 0)
		return fatal_signal_pending(current) ? -EINTR : -ENODATA;
	memzero_page(page, got, PAGE_SIZE - got);
	return 0;
}

int __init mvx_mapped_init(void)
{
	watches = fsnotify_alloc_group(&watch_ops, FSNOTIFY_GROUP_DUPS);
	return PTR_ERR_OR_ZERO(watches);
}

void mvx_mapped_exit(void)
{
	fsnotify_wait_marks_destroyed();
	fsnotify_put_group(watches);
}
