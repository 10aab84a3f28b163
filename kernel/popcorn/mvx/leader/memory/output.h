/* SPDX-License-Identifier: GPL-2.0 */
/* The stores that have to be in their files before one of a leader's calls runs. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_OUTPUT_H
#define _POPCORN_MVX_LEADER_MEMORY_OUTPUT_H

#include "mvx/leader/memory/flush.h"

bool __mvx_acts_on_object(struct mvx_thread *thread, struct file *file);
int mvx_flush_for_call(struct mvx_thread *thread, struct file *file);

/* For the thread's captured call, whose first descriptor is @file. */
static inline bool mvx_call_flushes(struct mvx_thread *thread, struct file *file)
{
	if (likely(xa_empty(&thread->session->objects)) || thread->call.row->class == SC_INPUT)
		return false;
	return mvx_has_unwritten(thread) || (file && __mvx_acts_on_object(thread, file));
}

#endif /* _POPCORN_MVX_LEADER_MEMORY_OUTPUT_H */
