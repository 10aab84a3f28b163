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
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "mvx/memory/mapped.h"

#define NR_CUTS	16

/**
 * struct mvx_watch - what has happened to a mapped file
 * @mark: on its inode.
 * @lock: covers the rest.
 * @changes: one more than there have been.
 * @end: the first page past the file, after the last.
 * @nr_cuts: how many have made it shorter.
 * @cuts: @end after the latest of those.
 */
struct mvx_watch {
	struct fsnotify_mark mark;
	spinlock_t lock;	/* see above */
	u64 changes;
	pgoff_t end;
	u64 nr_cuts;
	pgoff_t cuts[NR_CUTS];
};

static struct fsnotify_group *watches;
static DEFINE_XARRAY_ALLOC1(all_mapped);
static u32 next_id;

static int count_change(struct fsnotify_mark *mark, u32 mask, struct inode *inode,
			struct inode *dir, const struct qstr *name, u32 cookie)
{
	struct mvx_watch *watch = container_of(mark, struct mvx_watch, mark);
	pgoff_t end;

	guard(spinlock)(&watch->lock);
	WRITE_ONCE(watch->changes, watch->changes + 1);
	end = inode ? mvx_end_of(inode) : watch->end;
	if (end < watch->end) {
		watch->cuts[watch->nr_cuts % NR_CUTS] = end;
		WRITE_ONCE(watch->nr_cuts, watch->nr_cuts + 1);
	}
	watch->end = end;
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
	struct mvx_watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);

	if (!watch)
		return NULL;
	spin_lock_init(&watch->lock);
	watch->changes = 1;
	watch->end = mvx_end_of(file_inode(file));
	fsnotify_init_mark(&watch->mark, watches);
	watch->mark.mask = FS_MODIFY | FS_CLOSE_WRITE;
	if (!fsnotify_add_inode_mark(&watch->mark, file_inode(file), 0))
		return watch;
	fsnotify_put_mark(&watch->mark);
	return NULL;
}

struct mvx_mapped *mvx_mapped_new(u64 session, struct file *file, bool viewed)
{
	struct mvx_mapped *mapped = kzalloc(sizeof(*mapped), GFP_KERNEL_ACCOUNT);

	if (!mapped)
		return NULL;
	kref_init(&mapped->ref);
	mapped->session = session;
	mapped->viewed = viewed;
	mapped->file = get_file(file);
	mapped->watch = watch_new(file);
	mapped->tells = mapped->watch && tells_of_changes(file);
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
	if (!mapped->tells || inode_is_open_for_write(file_inode(mapped->file)))
		return 0;
	/* __fput() notifies before it stops counting the file as a writer. */
	smp_rmb();
	return READ_ONCE(mapped->watch->changes);
}

/* The same for a file that is written by calls alone, if at all. It is never 0. */
u64 mvx_mapped_changes(const struct mvx_mapped *mapped)
{
	return READ_ONCE(mapped->watch->changes);
}

/* Whether a view of any session shows @inode. */
bool mvx_is_viewed(const struct inode *inode)
{
	const struct mvx_mapped *mapped;
	unsigned long id;

	guard(spinlock)(&all_mapped.xa_lock);
	xa_for_each(&all_mapped, id, mapped)
		if (mapped->viewed && file_inode(mapped->file) == inode)
			return true;
	return false;
}

/* The shortest that the file has been cut to since cut number *@seen, which moves on. */
pgoff_t mvx_mapped_lowest_end(const struct mvx_mapped *mapped, u64 *seen)
{
	struct mvx_watch *watch = mapped->watch;
	pgoff_t lowest = ULONG_MAX;

	if (likely(!watch || READ_ONCE(watch->nr_cuts) == *seen))
		return lowest;
	guard(spinlock)(&watch->lock);
	for (u64 back = min(watch->nr_cuts - *seen, NR_CUTS); back; back--)
		lowest = min(lowest, watch->cuts[(watch->nr_cuts - back) % NR_CUTS]);
	*seen = watch->nr_cuts;
	return lowest;
}

/*
 * A fault on a hole of a tmpfs file takes a page of that file system, and fails if it is
 * full. Returns whether the page can be touched; if it is read @ahead, without taking one.
 */
bool mvx_mapped_touch(const struct mvx_mapped *mapped, pgoff_t index, bool ahead)
{
	struct address_space *mapping = mapped->file->f_mapping;
	struct folio *folio;

	if (index >= mvx_mapped_end(mapped))
		return false;
	if (!shmem_mapping(mapping))
		return true;
	folio = ahead ? filemap_get_folio(mapping, index) : shmem_read_folio(mapping, index);
	if (IS_ERR(folio))
		return false;
	folio_put(folio);
	return true;
}

/* Returns 0; -EINTR if current is being killed; or -ENODATA, where Linux raises SIGBUS. */
int mvx_mapped_read(const struct mvx_mapped *mapped, pgoff_t index, struct page *page)
{
	struct iov_iter iter;
	struct kiocb kiocb;
	struct bio_vec vec;
	long got;

	if (index >= MAX_LFS_FILESIZE >> PAGE_SHIFT)
		return -ENODATA;
	bvec_set_page(&vec, page, PAGE_SIZE, 0);
	iov_iter_bvec(&iter, ITER_DEST, &vec, 1, PAGE_SIZE);
	/* Not by the VFS, which would tell inotify of a read. */
	init_sync_kiocb(&kiocb, mapped->file);
	kiocb.ki_pos = (loff_t)index << PAGE_SHIFT;
	got = mapped->file->f_op->read_iter(&kiocb, &iter);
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
