// SPDX-License-Identifier: GPL-2.0
/* shmat() and shmdt(). A segment is mapped like any shared file. */

#include <linux/file.h>
#include <linux/mm.h>
#include <uapi/linux/shm.h>

#include "mvx/call.h"
#include "mvx/calls/segment.h"
#include "mvx/memory/mmap.h"

/* Returns the flags for mmap(), or -EINVAL. */
static int place(unsigned long *address, int flags)
{
	if (flags & SHM_RND)
		*address &= PAGE_MASK;
	if (offset_in_page(*address) || (!*address && (flags & SHM_REMAP)))
		return -EINVAL;
	if (!*address)
		return MAP_SHARED;
	return MAP_SHARED | (flags & SHM_REMAP ? MAP_FIXED : MAP_FIXED_NOREPLACE);
}

struct mvx_segment *mvx_segment_found(struct mvx_views *views, const struct mvx_finding *finding)
{
	struct mvx_attachment *attachment = xa_load(&views->shared.attachments, finding->attachment);

	return attachment ? &attachment->segment : &mvx_view_find(views, finding->view)->segment;
}

long mvx_shmat(struct mvx_thread *thread)
{
	unsigned long address = thread->call.args[SHMAT_ARG_ADDRESS];
	int flags = thread->call.args[SHMAT_ARG_FLAGS];
	int prot = PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) |
		   (flags & SHM_EXEC ? PROT_EXEC : 0);
	int placement = place(&address, flags);
	struct mvx_finding finding = {};
	struct file *file;
	long ret;

	ret = placement < 0 ? placement : mvx_meet_at_call(thread, true);
	if (ret)
		return ret;

	file = mvx_find_mapping(thread, &finding);
	if (IS_ERR_OR_NULL(file))
		return PTR_ERR(file) ?: -EINVAL;
	mvx_segment_found(thread->process->views, &finding)->attached = true;
	ret = vm_mmap(file, address, finding.size, prot, placement, 0);
	fput(file);
	if (IS_ERR_VALUE(ret))
		WRITE_ONCE(thread->process->views->unmapped, true);
	return ret == -EEXIST ? -EINVAL : ret;
}

static bool is_segment(struct mvx_views *views, const struct vm_area_struct *vma)
{
	const struct mvx_attachment *attachment = mvx_attachment_of(&views->shared, vma);
	const struct mvx_view *view = mvx_view_find(views, mvx_view_id(vma));

	return attachment ? attachment->segment.attached : view && view->segment.attached;
}

/* The next piece of a segment that was attached at @base. *@which is NULL until one is found. */
static size_t next_piece(struct mvx_views *views, unsigned long base, void **which,
			 unsigned long *start)
{
	VMA_ITERATOR(vmi, current->mm, base);
	struct vm_area_struct *vma;

	guard(rwsem_read)(&current->mm->mmap_lock);
	for_each_vma(vmi, vma) {
		if (!is_segment(views, vma) || (*which && *which != vma->vm_private_data) ||
		    vma->vm_start - base != vma->vm_pgoff << PAGE_SHIFT)
			continue;
		*which = vma->vm_private_data;
		*start = vma->vm_start;
		return vma->vm_end - vma->vm_start;
	}
	return 0;
}

long mvx_shmdt(struct mvx_thread *thread)
{
	struct mvx_views *views = thread->process->views;
	unsigned long start;
	void *which = NULL;
	size_t len;
	int err = 0;

	while (!err && (len = next_piece(views, thread->call.args[0], &which, &start)))
		err = vm_munmap(start, len);
	return which ? err : -EINVAL;
}
