/* SPDX-License-Identifier: GPL-2.0 */
/* Calls that make and change mappings. */
#ifndef _POPCORN_MVX_MEMORY_MMAP_H
#define _POPCORN_MVX_MEMORY_MMAP_H

#include "mvx/thread.h"

long mvx_mmap(struct mvx_thread *thread);
long mvx_mprotect(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_MEMORY_MMAP_H */
