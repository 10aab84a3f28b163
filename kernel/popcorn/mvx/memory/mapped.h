/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a leader's views show, and whether they have changed. */
#ifndef _POPCORN_MVX_MEMORY_MAPPED_H
#define _POPCORN_MVX_MEMORY_MAPPED_H

#include <linux/fs.h>
#include <linux/kref.h>

struct mvx_watch;

/**
 * struct mvx_mapped - the file behind the views of one mmap()
 * @ref: held by each view.
 * @id: theirs, in all sessions of this node.
 * @session: the id of the session that may read it.
 * @file: what Linux would have mapped.
 * @watch: counts its changes, or is NULL.
 * @tells: that counts them all, while nobody has the file open for writing.
 * @viewed: it is for a view, and not for an object.
 * @rcu: for look-ups by @id.
 */
struct mvx_mapped {
	struct kref ref;
	u32 id;
	u64 session;
	struct file *file;
	struct mvx_watch *watch;
	bool tells;
	bool viewed;
	struct rcu_head rcu;
};

int mvx_mapped_init(void);
void mvx_mapped_exit(void);

struct mvx_mapped *mvx_mapped_new(u64 session, struct file *file, bool viewed);
struct mvx_mapped *mvx_mapped_find(u64 session, u32 id);
void mvx_mapped_put(struct mvx_mapped *mapped);
u64 mvx_mapped_version(const struct mvx_mapped *mapped);
u64 mvx_mapped_changes(const struct mvx_mapped *mapped);
bool mvx_is_viewed(const struct inode *inode);
pgoff_t mvx_mapped_lowest_end(const struct mvx_mapped *mapped, u64 *seen);
bool mvx_mapped_touch(const struct mvx_mapped *mapped, pgoff_t index, bool ahead);
int mvx_mapped_read(const struct mvx_mapped *mapped, pgoff_t index, struct page *page);

static inline struct mvx_mapped *mvx_mapped_get(struct mvx_mapped *mapped)
{
	if (mapped)
		kref_get(&mapped->ref);
	return mapped;
}

/* The first page past a file. */
static inline pgoff_t mvx_end_of(const struct inode *inode)
{
	return DIV_ROUND_UP((u64)i_size_read(inode), PAGE_SIZE);
}

static inline pgoff_t mvx_mapped_end(const struct mvx_mapped *mapped)
{
	return mvx_end_of(file_inode(mapped->file));
}

#endif /* _POPCORN_MVX_MEMORY_MAPPED_H */
