/* SPDX-License-Identifier: GPL-2.0 */
/* Calls that make and change mappings. */
#ifndef _POPCORN_MVX_MEMORY_MMAP_H
#define _POPCORN_MVX_MEMORY_MMAP_H

#include <linux/mman.h>

#include "mvx/thread.h"

enum { MMAP_ARG_ADDRESS, MMAP_ARG_LEN, MMAP_ARG_PROT, MMAP_ARG_FLAGS, MMAP_ARG_FD, MMAP_ARG_AT };

/**
 * struct mvx_finding - what the leader has found behind a descriptor or a segment's id
 * @size: of a segment.
 * @view: the view or the object that is to be mapped. /dev/zero has neither.
 * @attachment: for an object, its id in this variant.
 * @may_write: it may be made writable.
 * @may_execute: the same for executable.
 */
struct mvx_finding {
	u64 size;
	u32 view;
	u32 attachment;
	u32 may_write;
	u32 may_execute;
};

static inline bool mvx_maps_shared(const u64 *args)
{
	return (args[MMAP_ARG_FLAGS] & MAP_TYPE) != MAP_PRIVATE;
}

struct file *mvx_find_mapping(struct mvx_thread *thread, struct mvx_finding *finding);
long mvx_mmap(struct mvx_thread *thread);
u32 mvx_view_to_upgrade(const struct mvx_thread *thread);
long mvx_mprotect(struct mvx_thread *thread);
long mvx_madvise(struct mvx_thread *thread);
long mvx_msync(struct mvx_thread *thread);
bool mvx_next_attachment(unsigned long *address, unsigned long end, u32 *id);

#endif /* _POPCORN_MVX_MEMORY_MMAP_H */
