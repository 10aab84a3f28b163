/* SPDX-License-Identifier: GPL-2.0 */
/* Mappings of views. */
#ifndef _POPCORN_MVX_MEMORY_MAPPING_H
#define _POPCORN_MVX_MEMORY_MAPPING_H

#include <linux/types.h>

struct file;
struct mvx_thread;
struct vm_area_struct;
struct vm_fault;

/* A shared mapping of a view, as mmap() would make it again. */
struct mvx_shared_view {
	u32 view;
	u32 prot;
	unsigned long address;
	size_t len;
	unsigned long offset;
	bool may_write;
	bool may_execute;
};

struct file *mvx_view_file(u32 id, bool may_write, bool may_execute);
bool mvx_find_shared_view(unsigned long start, unsigned long end, u32 id,
			  struct mvx_shared_view *found);

/* For shared mappings too */
struct mvx_thread *mvx_owner_of(const struct vm_area_struct *vma);
bool mvx_fault_may_wait(const struct vm_fault *vmf, const struct mvx_thread *thread);
void mvx_mapping_closed(struct vm_area_struct *vma);

#endif /* _POPCORN_MVX_MEMORY_MAPPING_H */
