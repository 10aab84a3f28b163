// SPDX-License-Identifier: GPL-2.0
/*
 * Objects. No variant stores to a file. Each maps pages of its own, which the leader
 * fills in as for a view, and which may then hold each variant's own addresses. The
 * first store to a page makes a twin of it, and what differs from that is the variant's
 * change. If the file changes too, both changes are kept.
 */

#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>

#include "mvx/memory/object.h"

#define CURRENT	XA_MARK_0

/* Of @known */
#define PRESENT	xa_mk_value(1)
#define MISSING	xa_mk_value(0)

/* Of @twins, where most start out so */
#define ZEROES	xa_mk_value(0)

int mvx_object_init(struct mvx_object *object, u32 id, const struct mvx_object_ops *ops)
{
	object->store = shmem_kernel_file_setup("popcorn", MAX_LFS_FILESIZE, VM_NORESERVE);
	if (IS_ERR(object->store))
		return PTR_ERR(object->store);

	kref_init(&object->ref);
	object->id = id;
	object->ops = ops;
	mutex_init(&object->lock);
	xa_init_flags(&object->known, XA_FLAGS_ACCOUNT);
	xa_init_flags(&object->twins, XA_FLAGS_ACCOUNT);
	return 0;
}

static void drop_twin(struct mvx_object *object, pgoff_t index)
{
	void *twin = xa_erase(&object->twins, index);

	if (!twin)
		return;
	if (twin != ZEROES)
		free_page((unsigned long)twin);
	atomic_long_dec(&object->nr_twins);
}

static void release(struct kref *ref)
{
	struct mvx_object *object = container_of(ref, struct mvx_object, ref);
	unsigned long index;
	void *twin;

	xa_for_each(&object->twins, index, twin) {
		drop_twin(object, index);
		cond_resched();
	}
	xa_destroy(&object->known);
	fput(object->store);
	if (object->ops)
		object->ops->free(object);
	else
		kfree(object);
}

void mvx_object_put(struct mvx_object *object)
{
	if (object)
		kref_put(&object->ref, release);
}

/* In a session's table. The caller puts it. */
struct mvx_object *mvx_object_find(struct xarray *objects, u32 id)
{
	guard(spinlock)(&objects->xa_lock);
	return mvx_object_get(xa_load(objects, id));
}

bool mvx_object_is_current(struct mvx_object *object, pgoff_t index)
{
	return xa_get_mark(&object->known, index, CURRENT);
}

bool mvx_object_is_missing(struct mvx_object *object, pgoff_t index)
{
	return xa_load(&object->known, index) != PRESENT;
}

static struct folio *lock_page_of(struct mvx_object *object, pgoff_t index)
{
	struct folio *folio;
	int err = shmem_get_folio(file_inode(object->store), index, 0, &folio, SGP_CACHE);

	return err ? ERR_PTR(err) : folio;
}

static void unlock_page_of(struct folio *folio)
{
	folio_unlock(folio);
	folio_put(folio);
}

static u8 *bytes_of(struct folio *folio, pgoff_t index)
{
	return page_address(folio_file_page(folio, index));
}

/* Bytes as the file has them, or NULL if the page is clean. */
const void *mvx_object_twin(struct mvx_object *object, pgoff_t index)
{
	void *twin = xa_load(&object->twins, index);

	return twin == ZEROES ? page_address(ZERO_PAGE(0)) : twin;
}

static int set_twin(struct mvx_object *object, pgoff_t index, const u8 *bytes)
{
	void *twin = ZEROES, *old;

	if (memchr_inv(bytes, 0, PAGE_SIZE)) {
		twin = (void *)__get_free_page(GFP_KERNEL_ACCOUNT);
		if (!twin)
			return -ENOMEM;
		memcpy(twin, bytes, PAGE_SIZE);
	}

	old = xa_store(&object->twins, index, twin, GFP_KERNEL_ACCOUNT);
	if (!old)
		atomic_long_inc(&object->nr_twins);
	twin = xa_is_err(old) ? twin : old;
	if (twin && twin != ZEROES)
		free_page((unsigned long)twin);
	return xa_err(old);
}

/* @folio is locked, and about to become writable. */
int mvx_object_make_twin(struct mvx_object *object, struct folio *folio, pgoff_t index)
{
	int err;

	if (xa_load(&object->twins, index))
		return 0;

	err = set_twin(object, index, bytes_of(folio, index));
	if (!err && object->ops)
		object->ops->dirty(object);
	return err;
}

static int fill(struct mvx_object *object, pgoff_t index, const u8 *bytes)
{
	struct folio *folio = lock_page_of(object, index);
	const u8 *twin = mvx_object_twin(object, index);
	int err = 0;
	u8 *page;

	if (IS_ERR(folio))
		return -ENOMEM;

	page = bytes_of(folio, index);
	if (!twin) {
		memcpy(page, bytes, PAGE_SIZE);
	} else if (memcmp(twin, bytes, PAGE_SIZE)) {
		for (int i = 0; i < PAGE_SIZE; i++)
			if (bytes[i] != twin[i])
				page[i] = bytes[i];
		err = set_twin(object, index, bytes);
	}
	flush_dcache_folio(folio);
	folio_mark_dirty(folio);
	unlock_page_of(folio);
	return err;
}

static int set_known(struct mvx_object *object, pgoff_t index, void *entry)
{
	void *old = xa_store(&object->known, index, entry, GFP_KERNEL_ACCOUNT);

	if (xa_is_err(old))
		return -ENOMEM;
	object->nr_known += !old;
	xa_set_mark(&object->known, index, CURRENT);
	return 0;
}

/* A fault that has found the page current has its lock until it is mapped. */
static void doubt(struct mvx_object *object)
{
	struct address_space *mapping = object->store->f_mapping;
	struct folio *folio;
	unsigned long index;
	void *entry;

	xa_for_each_marked(&object->known, index, entry, CURRENT) {
		xa_clear_mark(&object->known, index, CURRENT);
		folio = filemap_lock_folio(mapping, index);
		if (!IS_ERR(folio))
			unlock_page_of(folio);
		cond_resched();
	}
	unmap_mapping_range(mapping, 0, 0, 0);
}

static void drop_pages(struct mvx_object *object, pgoff_t first, bool dirty_too)
{
	unsigned long index;
	void *entry;

	xa_for_each_start(&object->known, index, entry, first) {
		if (!dirty_too && xa_load(&object->twins, index))
			continue;
		xa_erase(&object->known, index);
		object->nr_known--;
		shmem_truncate_range(file_inode(object->store), (loff_t)index << PAGE_SHIFT,
				     ((loff_t)index << PAGE_SHIFT) + PAGE_SIZE - 1);
		drop_twin(object, index);
		cond_resched();
	}
}

/* Make the change that a VIEW record describes. Returns 0, -ENOMEM or -EINVAL. */
int mvx_object_update(struct mvx_object *object, const struct mvx_view_update *update,
		      const void *bytes)
{
	pgoff_t index = update->index;

	switch (update->change) {
	case MVX_VIEW_ZEROES:
		bytes = page_address(ZERO_PAGE(0));
		fallthrough;
	case MVX_VIEW_PAGE:
		return fill(object, index, bytes) ?: set_known(object, index, PRESENT);
	case MVX_VIEW_MISSING:
		return set_known(object, index, MISSING);
	case MVX_VIEW_DOUBT:
		doubt(object);
		return 0;
	case MVX_VIEW_CUT:
	case MVX_VIEW_EMPTY:
		drop_pages(object, index, update->change == MVX_VIEW_CUT);
		return 0;
	default:
		return -EINVAL;
	}
}

int mvx_object_read(struct mvx_object *object, pgoff_t index, void *buffer)
{
	struct folio *folio = lock_page_of(object, index);

	if (IS_ERR(folio))
		return PTR_ERR(folio);
	memcpy(buffer, bytes_of(folio, index), PAGE_SIZE);
	unlock_page_of(folio);
	return 0;
}

/* The file has what these pages have. The next store to each makes a twin again. */
void mvx_object_clean(struct mvx_object *object, pgoff_t first, pgoff_t end)
{
	struct address_space *mapping = object->store->f_mapping;
	struct folio *folio;
	unsigned long index;
	void *twin;

	xa_for_each_range(&object->twins, index, twin, first, end - 1) {
		folio = filemap_lock_folio(mapping, index);
		unmap_mapping_range(mapping, (loff_t)index << PAGE_SHIFT, PAGE_SIZE, 0);
		drop_twin(object, index);
		if (!IS_ERR(folio))
			unlock_page_of(folio);
		cond_resched();
	}
}
