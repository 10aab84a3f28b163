/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's attachments to the files that it maps to store to. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_ATTACH_H
#define _POPCORN_MVX_LEADER_MEMORY_ATTACH_H

#include "mvx/leader/memory/origin.h"
#include "mvx/memory/mmap.h"

int mvx_attach_file(struct mvx_thread *thread, struct file *named, struct file *file,
		    struct mvx_finding *finding);

#endif /* _POPCORN_MVX_LEADER_MEMORY_ATTACH_H */
