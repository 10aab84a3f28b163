// SPDX-License-Identifier: GPL-2.0
/* The mappings that show views, and their faults. */

#include <linux/mm.h>
#include <linux/module.h>
#include <linux/shmem_fs.h>

#include "mvx/memory/mapping.h"
#include "mvx/memory/view.h"
#include "mvx/thread.h"

/* Beside the view's id, in a file's private data. */
#define MAY_EXECUTE	BIT(32)

/* Current, if it is a variant that is running in @vma's address space. */
static struct mvx_thread *owner_of(const struct vm_area_struct *vma)
{
	if (vma->vm_mm != current->mm || !task_state(current))
		return NULL;
	return mvx_current();
}

/* Spare the faults on the pages that were read with this one. */
static void map_next_pages(struct vm_fault *vmf, struct mvx_view *view)
{
	unsigned long address = vmf->address;
	struct page *page;

	for (int i = 1; i < MVX_MAX_READ_AHEAD; i++) {
		address += PAGE_SIZE;
		page = address < vmf->vma->vm_end ? mvx_view_page(view, vmf->pgoff + i) : NULL;
		if (!page || page == MVX_NO_PAGE || vm_insert_page(vmf->vma, address, page))
			break;
	}
}

/* Returns 0 if the page is not known. A store faults again, and gets its copy as from any file. */
static vm_fault_t map_page(struct vm_fault *vmf, struct mvx_views *views, u32 id)
{
	struct mvx_view *view;
	struct page *page;

	guard(mutex)(&views->lock);
	view = mvx_view_find(views, id);
	if (!view)
		return VM_FAULT_SIGBUS;
	page = mvx_view_page(view, vmf->pgoff);
	if (!page && views->fetched.view == id && views->fetched.index == vmf->pgoff)
		page = views->fetched.page;
	if (!page)
		return 0;
	if (page == MVX_NO_PAGE)
		return VM_FAULT_SIGBUS;
	if (vm_insert_page(vmf->vma, vmf->address, page) == -ENOMEM)
		return VM_FAULT_OOM;
	map_next_pages(vmf, view);
	return VM_FAULT_NOPAGE;
}

/* Without map_pages, a fault has the mmap lock and never a VMA's. */
static vm_fault_t view_fault(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	struct mvx_thread *thread = owner_of(vma);
	pgoff_t end = vma->vm_pgoff + vma_pages(vma);
	u32 id = mvx_view_id(vma);
	vm_fault_t result;

	if (!thread)
		return VM_FAULT_SIGBUS;
	result = map_page(vmf, thread->process->views, id);
	if (result)
		return result;

	/* Getting a page means waiting for other threads and nodes, and no lock may be held. */
	if (!(vmf->flags & FAULT_FLAG_ALLOW_RETRY) || (current->flags & PF_EXITING) ||
	    !thread->task || fatal_signal_pending(current))
		return VM_FAULT_SIGBUS;
	if (!(vmf->flags & FAULT_FLAG_RETRY_NOWAIT)) {
		release_fault_lock(vmf);
		thread->role->get_page(thread, id, vmf->pgoff, end);
	}
	return VM_FAULT_RETRY;
}

static void view_close(struct vm_area_struct *vma)
{
	struct mvx_thread *thread = owner_of(vma);

	if (thread)
		WRITE_ONCE(thread->process->views->unmapped, true);
}

static const struct vm_operations_struct view_vm_ops = {
	.fault = view_fault,
	.close = view_close,
};

static int view_mmap(struct file *file, struct vm_area_struct *vma)
{
	unsigned long data = (unsigned long)file->private_data;

	vma->vm_ops = &view_vm_ops;
	vma->vm_private_data = (void *)(MVX_VIEW_TAG | lower_32_bits(data));
	vm_flags_set(vma, VM_MIXEDMAP);
	/* Or mprotect() could make it writable, and its stores would be lost. */
	if (vma->vm_flags & VM_SHARED)
		vm_flags_clear(vma, VM_MAYWRITE);
	if (!(data & MAY_EXECUTE))
		vm_flags_clear(vma, VM_MAYEXEC);
	return 0;
}

static const struct file_operations view_fops = {
	.owner = THIS_MODULE,
	.mmap = view_mmap,
	.fsync = noop_fsync,
};

/* A file whose mappings show view @id. It is an empty shmem one, as those can be executable. */
struct file *mvx_view_file(u32 id, bool may_execute)
{
	struct file *file = shmem_kernel_file_setup("popcorn", 0, VM_NORESERVE);

	if (!IS_ERR(file)) {
		replace_fops(file, fops_get(&view_fops));
		file->private_data = (void *)(id | (may_execute ? MAY_EXECUTE : 0));
	}
	return file;
}
