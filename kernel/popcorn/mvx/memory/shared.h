/* SPDX-License-Identifier: GPL-2.0 */
/* What an address space knows of the memory that it shares. */
#ifndef _POPCORN_MVX_MEMORY_SHARED_H
#define _POPCORN_MVX_MEMORY_SHARED_H

#include <linux/mm_types.h>

#include "mvx/memory/object.h"
#include "mvx/memory/token.h"

/**
 * struct mvx_segment - what a mapping has if it was made by shmat()
 * @attached: it was.
 * @anchor: on a leader, where that segment is really attached, so that Linux counts it.
 */
struct mvx_segment {
	bool attached;
	unsigned long anchor;
};

/**
 * struct mvx_attachment - one mmap() or shmat() of an object
 * @object: what it shows.
 * @writable: it is, or may become so.
 * @segment: see above.
 * @file: on a leader, the open file that was mapped, which keeps its locks; or NULL.
 */
struct mvx_attachment {
	struct mvx_object *object;
	bool writable;
	struct mvx_segment segment;
	struct file *file;
};

/**
 * struct mvx_shared - an address space's shared mappings; the turn covers it
 * @attachments: by id. Anonymous memory needs none.
 * @entered: pages may be mapped, so on a leader no thread runs without the token. It is
 *	     cleared under the mmap lock for writing, which keeps faults out.
 * @stray: on a follower, pages are mapped until its next record, although the leader's are not.
 * @token: on a leader, once it has mapped any.
 * @origins_seen: on a leader, how many its tree had made when its views were last checked.
 * @entered_at: on a leader, when it last set @entered.
 * @faults: how many pages it has mapped since.
 * @calls_outside: how many calls have returned since it last cleared that.
 * @backoff: how often in a row that has gained little.
 */
struct mvx_shared {
	struct xarray attachments;
	bool entered;
	bool stray;
	struct mvx_token *token;
	u64 origins_seen;
	unsigned long entered_at;
	unsigned int faults;
	unsigned int calls_outside;
	unsigned int backoff;
};

int mvx_shared_init(struct mvx_shared *shared, struct mvx_shared *parent);
void mvx_shared_destroy(struct mvx_shared *shared);
int mvx_shared_attach(struct mvx_shared *shared, u32 *id, const struct mvx_attachment *attachment);
void mvx_drop_anchor(unsigned long anchor);
void mvx_shared_sweep(struct mvx_shared *shared);
void mvx_shared_unmap(struct mvx_shared *shared);

/* A mapping's private data is this, and the id of its attachment or 0. */
#define MVX_SHARED_TAG	0x7368617200000000UL

static inline bool mvx_is_shared(const struct vm_area_struct *vma)
{
	return ((unsigned long)vma->vm_private_data & GENMASK(63, 32)) == MVX_SHARED_TAG;
}

static inline u32 mvx_attachment_id(const struct vm_area_struct *vma)
{
	return mvx_is_shared(vma) ? lower_32_bits((unsigned long)vma->vm_private_data) : 0;
}

/* It lasts as long as the mapping. NULL for any other mapping, and for anonymous memory. */
static inline struct mvx_attachment *mvx_attachment_of(struct mvx_shared *shared,
						       const struct vm_area_struct *vma)
{
	return xa_load(&shared->attachments, mvx_attachment_id(vma));
}

#endif /* _POPCORN_MVX_MEMORY_SHARED_H */
