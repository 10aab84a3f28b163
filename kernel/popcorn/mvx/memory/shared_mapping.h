/* SPDX-License-Identifier: GPL-2.0 */
/* Mappings of shared memory. */
#ifndef _POPCORN_MVX_MEMORY_SHARED_MAPPING_H
#define _POPCORN_MVX_MEMORY_SHARED_MAPPING_H

#include "mvx/memory/view.h"

struct file *mvx_anonymous_file(size_t size, bool reserve);
struct file *mvx_attachment_file(struct mvx_shared *shared, u32 id, bool may_execute);
int mvx_replace_view(struct mvx_views *views, u32 view, struct mvx_object *object);

#endif /* _POPCORN_MVX_MEMORY_SHARED_MAPPING_H */
