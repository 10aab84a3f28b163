/* SPDX-License-Identifier: GPL-2.0 */
/* A variant's own copy of a file that its tree maps to share. */
#ifndef _POPCORN_MVX_MEMORY_OBJECT_H
#define _POPCORN_MVX_MEMORY_OBJECT_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include "mvx/wire.h"

struct mvx_object;
struct vm_fault;

/**
 * struct mvx_object_ops - what a leader does beyond keeping the pages
 * @attach: an address space that maps the object has forked.
 * @detach: one has stopped mapping it.
 * @dirty: a page is about to be stored to, for the first time since it was clean.
 * @free: free the struct that it is in.
 */
struct mvx_object_ops {
	void (*attach)(struct mvx_object *object, bool writable);
	void (*detach)(struct mvx_object *object, bool writable);
	void (*dirty)(struct mvx_object *object);
	void (*free)(struct mvx_object *object);
};

/**
 * struct mvx_object - the pages that all of a variant's shared mappings of one file show
 * @ref: held by its session until it is closed, and by each attachment.
 * @id: chosen by the leader.
 * @ops: NULL on a follower.
 * @lock: on a follower, keeps a comparison apart from other changes, whatever the peer sends.
 * @store: has the pages.
 * @known: the indexes that have been filled in. Those that are marked are current.
 * @nr_known: how many.
 * @twins: what the file has, for each page that may have been stored to.
 * @nr_twins: how many.
 *
 * The token covers it. But a call such as futex() faults without that, so the lock of
 * a page covers its mark and its twin too.
 */
struct mvx_object {
	struct kref ref;
	u32 id;
	const struct mvx_object_ops *ops;
	struct mutex lock;	/* see above */
	struct file *store;
	struct xarray known;
	unsigned long nr_known;
	struct xarray twins;
	atomic_long_t nr_twins;
};

int mvx_object_init(struct mvx_object *object, u32 id, const struct mvx_object_ops *ops);
struct mvx_object *mvx_object_find(struct xarray *objects, u32 id);
void mvx_object_put(struct mvx_object *object);

static inline struct mvx_object *mvx_object_get(struct mvx_object *object)
{
	if (object)
		kref_get(&object->ref);
	return object;
}

bool mvx_object_is_current(struct mvx_object *object, pgoff_t index);
bool mvx_object_is_missing(struct mvx_object *object, pgoff_t index);
int mvx_object_update(struct mvx_object *object, const struct mvx_view_update *update,
		      const void *bytes);
int mvx_object_make_twin(struct mvx_object *object, struct folio *folio, pgoff_t index);

static inline bool mvx_object_is_dirty(struct mvx_object *object)
{
	return atomic_long_read(&object->nr_twins);
}

const void *mvx_object_twin(struct mvx_object *object, pgoff_t index);
int mvx_object_read(struct mvx_object *object, pgoff_t index, void *buffer);
void mvx_object_clean(struct mvx_object *object, pgoff_t first, pgoff_t end);

#endif /* _POPCORN_MVX_MEMORY_OBJECT_H */
