// SPDX-License-Identifier: GPL-2.0
/* The mappings that show anonymous shared memory and objects, and their faults. */

#include <linux/file.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "mvx/memory/mapped.h"
#include "mvx/memory/mapping.h"
#include "mvx/memory/shared_mapping.h"
#include "mvx/thread.h"

/* Beside the attachment's id, in a file's private data. */
#define MAY_EXECUTE	BIT(32)

static struct mvx_object *object_of(struct mvx_thread *thread, const struct vm_area_struct *vma)
{
	const struct mvx_attachment *attachment = mvx_attachment_of(shared_of(thread), vma);

	return attachment ? attachment->object : NULL;
}

/* Such a thread marks its robust locks, and can have no more records. */
static bool is_leaving(const struct mvx_thread *thread)
{
	return thread->leaving || (current->flags & PF_EXITING);
}

static bool may_show(struct mvx_thread *thread, struct mvx_object *object, pgoff_t index)
{
	return !object || is_leaving(thread) || mvx_object_is_current(object, index);
}

/* Returns 0 if the page is not known. */
static vm_fault_t find_page(struct vm_fault *vmf, struct mvx_thread *thread,
			    struct mvx_object *object)
{
	struct folio *folio;
	int err;

	if (!may_show(thread, object, vmf->pgoff))
		return 0;
	if (object && mvx_object_is_missing(object, vmf->pgoff))
		return VM_FAULT_SIGBUS;

	err = shmem_get_folio(file_inode(vmf->vma->vm_file), vmf->pgoff, 0, &folio, SGP_CACHE);
	if (err)
		return vmf_error(err);
	if (!may_show(thread, object, vmf->pgoff)) {
		folio_unlock(folio);
		folio_put(folio);
		return 0;
	}

	shared_of(thread)->faults++;
	vmf->page = folio_file_page(folio, vmf->pgoff);
	return VM_FAULT_LOCKED;
}

/* Without map_pages, a fault has the mmap lock and never a VMA's. */
static vm_fault_t shared_fault(struct vm_fault *vmf)
{
	struct mvx_thread *thread = mvx_owner_of(vmf->vma);
	struct mvx_object *object;
	vm_fault_t result = 0;

	if (!thread)
		return VM_FAULT_SIGBUS;

	object = object_of(thread, vmf->vma);
	if (shared_of(thread)->entered || shared_of(thread)->stray || is_leaving(thread))
		result = find_page(vmf, thread, object);
	if (result)
		return result;
	if (!mvx_fault_may_wait(vmf, thread))
		return VM_FAULT_SIGBUS;

	if (!(vmf->flags & FAULT_FLAG_RETRY_NOWAIT)) {
		mvx_object_get(object);
		release_fault_lock(vmf);
		thread->role->get_shared(thread, object, vmf->pgoff);
		mvx_object_put(object);
	}
	return VM_FAULT_RETRY;
}

static vm_fault_t object_mkwrite(struct vm_fault *vmf)
{
	struct mvx_thread *thread = mvx_owner_of(vmf->vma);
	struct folio *folio = page_folio(vmf->page);
	vm_fault_t result = VM_FAULT_LOCKED;
	struct mvx_object *object;

	if (!thread)
		return VM_FAULT_SIGBUS;

	object = object_of(thread, vmf->vma);
	folio_lock(folio);
	if (!folio->mapping || !may_show(thread, object, vmf->pgoff))
		result = VM_FAULT_NOPAGE;
	else if (mvx_object_make_twin(object, folio, vmf->pgoff))
		result = VM_FAULT_OOM;
	if (result != VM_FAULT_LOCKED)
		folio_unlock(folio);
	return result;
}

static const struct vm_operations_struct anonymous_vm_ops = {
	.fault = shared_fault,
};

static const struct vm_operations_struct object_vm_ops = {
	.fault = shared_fault,
	.page_mkwrite = object_mkwrite,
	.close = mvx_mapping_closed,
};

static int shared_mmap(struct file *file, struct vm_area_struct *vma)
{
	unsigned long data = (unsigned long)file->private_data;

	vma->vm_ops = lower_32_bits(data) ? &object_vm_ops : &anonymous_vm_ops;
	vma->vm_private_data = (void *)(MVX_SHARED_TAG | lower_32_bits(data));
	/* Each page has to fault by itself. */
	vm_flags_set(vma, VM_NOHUGEPAGE);
	if (!(data & MAY_EXECUTE))
		vm_flags_clear(vma, VM_MAYEXEC);
	return 0;
}

static const struct file_operations shared_fops = {
	.owner = THIS_MODULE,
	.mmap = shared_mmap,
	.fsync = noop_fsync,
};

static struct file *make_ours(struct file *file, unsigned long data)
{
	if (!IS_ERR(file)) {
		replace_fops(file, fops_get(&shared_fops));
		file->private_data = (void *)data;
	}
	return file;
}

struct file *mvx_anonymous_file(size_t size, bool reserve)
{
	return make_ours(shmem_kernel_file_setup("dev/zero", size, reserve ? 0 : VM_NORESERVE),
			 MAY_EXECUTE);
}

/* Each has a file of its own, so that mappings of two never merge. */
struct file *mvx_attachment_file(struct mvx_shared *shared, u32 id, bool may_execute)
{
	const struct mvx_attachment *attachment = xa_load(&shared->attachments, id);
	int flags = O_LARGEFILE | (attachment->writable ? O_RDWR : O_RDONLY);

	return make_ours(dentry_open(&attachment->object->store->f_path, flags, current_cred()),
			 id | (may_execute ? MAY_EXECUTE : 0));
}

/* After mlockall() the new mapping would fault at once, in the middle of a follower's record. */
static long map_unpopulated(struct file *file, const struct mvx_shared_view *old)
{
	struct mm_struct *mm = current->mm;
	unsigned long flags = mm->def_flags;
	long ret;

	/* Only the thread that has the turn changes them. */
	if (flags & VM_LOCKED)
		mm->def_flags |= VM_LOCKONFAULT;
	ret = vm_mmap(file, old->address, old->len, old->prot, MAP_SHARED | MAP_FIXED, old->offset);
	mm->def_flags = flags;
	return ret;
}

/**
 * mvx_replace_view - make current's shared mappings of a view show the object of its file
 * @views: current's, which has the turn.
 * @view: the id of the view.
 * @object: the object, which cannot close meanwhile.
 *
 * Return: 0, or an error if that is only partly done.
 */
int mvx_replace_view(struct mvx_views *views, u32 view, struct mvx_object *object)
{
	struct mvx_view *shown = mvx_view_find(views, view);
	struct mvx_attachment attachment = { .object = object };
	struct mvx_shared_view old;
	struct file *file;
	long ret = 0;
	u32 id;

	if (shown) {
		attachment.file = shown->file ? shown->file->file : NULL;
		swap(attachment.segment, shown->segment);
	}
	WRITE_ONCE(views->unmapped, true);
	while (!IS_ERR_VALUE(ret) && mvx_find_shared_view(0, ULONG_MAX, view, &old)) {
		id = 0;
		attachment.writable = old.may_write;
		if (mvx_shared_attach(&views->shared, &id, &attachment))
			return -ENOMEM;
		file = mvx_attachment_file(&views->shared, id, old.may_execute);
		if (IS_ERR(file))
			return PTR_ERR(file);
		ret = map_unpopulated(file, &old);
		fput(file);
	}
	return IS_ERR_VALUE(ret) ? ret : 0;
}
