// SPDX-License-Identifier: GPL-2.0
/* shmat() and shmdt(). A segment is mapped through an object, like any shared file. */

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
	ret = vm_mmap(file, address, finding.size, prot, placement, 0);
	fput(file);
	if (IS_ERR_VALUE(ret))
		WRITE_ONCE(thread->process->views->unmapped, true);
	return ret == -EEXIST ? -EINVAL : ret;
}

/* The next piece of a segment that was attached at @base. *@id is 0 until one is found. */
static size_t next_piece(struct mvx_shared *shared, unsigned long base, u32 *id,
			 unsigned long *start)
{
	VMA_ITERATOR(vmi, current->mm, base);
	const struct mvx_attachment *attachment;
	struct vm_area_struct *vma;

	guard(rwsem_read)(&current->mm->mmap_lock);
	for_each_vma(vmi, vma) {
		attachment = mvx_attachment_of(shared, vma);
		if (!attachment || !attachment->segment || (*id && *id != mvx_attachment_id(vma)) ||
		    vma->vm_start - base != vma->vm_pgoff << PAGE_SHIFT)
			continue;
		*id = mvx_attachment_id(vma);
		*start = vma->vm_start;
		return vma->vm_end - vma->vm_start;
	}
	return 0;
}

long mvx_shmdt(struct mvx_thread *thread)
{
	unsigned long start;
	size_t len;
	u32 id = 0;
	int err = 0;

	while (!err && (len = next_piece(shared_of(thread), thread->call.args[0], &id, &start)))
		err = vm_munmap(start, len);
	return id ? err : -EINVAL;
}
