/* SPDX-License-Identifier: GPL-2.0 */
/* Mappings of shared memory. */
#ifndef _POPCORN_MVX_MEMORY_SHARED_MAPPING_H
#define _POPCORN_MVX_MEMORY_SHARED_MAPPING_H

#include "mvx/memory/shared.h"

struct file *mvx_anonymous_file(size_t size, bool reserve);
struct file *mvx_attachment_file(struct mvx_shared *shared, u32 id, bool may_execute);

#endif /* _POPCORN_MVX_MEMORY_SHARED_MAPPING_H */
