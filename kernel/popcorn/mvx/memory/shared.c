// SPDX-License-Identifier: GPL-2.0
/* An address space's attachments to objects. */

#include <linux/file.h>
#include <linux/mm.h>
#include <linux/popcorn_hooks.h>
#include <linux/slab.h>

#include "mvx/memory/shared.h"

/* The first mark is the allocator's. */
#define MAPPED	XA_MARK_1

static void detach(struct mvx_attachment *attachment)
{
	struct mvx_object *object = attachment->object;

	if (object->ops)
		object->ops->detach(object, attachment->writable);
	mvx_object_put(object);
	if (attachment->file)
		fput(attachment->file);
	kfree(attachment);
}

/*
 * The object is attached already, or is kept from closing in some other way. If *@id is 0,
 * it gets a new one. Returns 0 or -ENOMEM.
 */
int mvx_shared_attach(struct mvx_shared *shared, u32 *id, const struct mvx_attachment *attachment)
{
	struct mvx_attachment *copy = kmemdup(attachment, sizeof(*copy), GFP_KERNEL_ACCOUNT);
	struct xa_limit ids = *id ? XA_LIMIT(*id, *id) : xa_limit_31b;
	struct mvx_object *object = attachment->object;

	if (!copy || xa_alloc(&shared->attachments, id, copy, ids, GFP_KERNEL_ACCOUNT)) {
		kfree(copy);
		return -ENOMEM;
	}

	mvx_object_get(object);
	if (copy->file)
		get_file(copy->file);
	if (object->ops)
		object->ops->attach(object, attachment->writable);
	return 0;
}

/* A child of @parent, which may be NULL, has its mappings and none of their pages. */
int mvx_shared_init(struct mvx_shared *shared, struct mvx_shared *parent)
{
	const struct mvx_attachment *attachment;
	unsigned long id;

	xa_init_flags(&shared->attachments, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	if (!parent)
		return 0;

	shared->token = mvx_token_get(parent->token);
	xa_for_each(&parent->attachments, id, attachment)
		if (mvx_shared_attach(shared, &(u32){ id }, attachment))
			return -ENOMEM;
	return 0;
}

void mvx_shared_destroy(struct mvx_shared *shared)
{
	struct mvx_attachment *attachment;
	unsigned long id;

	xa_for_each(&shared->attachments, id, attachment)
		detach(attachment);
	xa_destroy(&shared->attachments);
	mvx_token_put(shared->token);
}

static void mark_mapped(struct mvx_shared *shared)
{
	VMA_ITERATOR(vmi, current->mm, 0);
	struct vm_area_struct *vma;

	guard(rwsem_read)(&current->mm->mmap_lock);
	for_each_vma(vmi, vma)
		if (mvx_attachment_id(vma))
			xa_set_mark(&shared->attachments, mvx_attachment_id(vma), MAPPED);
}

/* The program may have put something else there. */
void mvx_drop_anchor(unsigned long anchor)
{
	struct vm_area_struct *vma;
	size_t len = 0;

	scoped_guard(rwsem_read, &current->mm->mmap_lock) {
		vma = vma_lookup(current->mm, anchor);
		if (vma && vma->vm_start == anchor && (vma->vm_flags & VM_MAYSHARE) &&
		    !vma->vm_private_data && !file_inode(vma->vm_file)->i_nlink)
			len = vma->vm_end - anchor;
	}
	if (len)
		vm_munmap(anchor, len);
}

/* Drop the attachments that current has no mapping of. */
void mvx_shared_sweep(struct mvx_shared *shared)
{
	struct mvx_attachment *attachment;
	unsigned long id;

	if (xa_empty(&shared->attachments))
		return;

	mark_mapped(shared);
	xa_for_each(&shared->attachments, id, attachment) {
		if (xa_get_mark(&shared->attachments, id, MAPPED)) {
			xa_clear_mark(&shared->attachments, id, MAPPED);
			continue;
		}
		xa_erase(&shared->attachments, id);
		if (attachment->segment.anchor)
			mvx_drop_anchor(attachment->segment.anchor);
		detach(attachment);
	}
}

/* Make current's next touch of any shared page fault. */
void mvx_shared_unmap(struct mvx_shared *shared)
{
	VMA_ITERATOR(vmi, current->mm, 0);
	struct vm_area_struct *vma;

	guard(rwsem_write)(&current->mm->mmap_lock);
	shared->entered = false;
	shared->stray = false;
	for_each_vma(vmi, vma)
		if (mvx_is_shared(vma))
			popcorn_zap(vma, vma->vm_start, vma->vm_end, false);
}
