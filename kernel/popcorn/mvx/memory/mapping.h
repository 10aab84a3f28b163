/* SPDX-License-Identifier: GPL-2.0 */
/* Mappings of views. */
#ifndef _POPCORN_MVX_MEMORY_MAPPING_H
#define _POPCORN_MVX_MEMORY_MAPPING_H

#include <linux/types.h>

struct file;

struct file *mvx_view_file(u32 id, bool may_execute);

#endif /* _POPCORN_MVX_MEMORY_MAPPING_H */
