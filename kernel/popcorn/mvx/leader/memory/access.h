/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's touches of shared memory. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_ACCESS_H
#define _POPCORN_MVX_LEADER_MEMORY_ACCESS_H

#include "mvx/leader/memory/attach.h"
#include "mvx/leader/share/view.h"

int mvx_enter_shared(struct mvx_thread *thread);
int mvx_enter_to_leave(struct mvx_thread *thread, bool all);
int __mvx_resume_shared(struct mvx_thread *thread, bool returns);
void mvx_lead_shared(struct mvx_thread *thread, struct mvx_object *object, pgoff_t index);

/* The thread is about to record a RESULT. Returns 0 or -EINTR. */
static inline int mvx_check_memory(struct mvx_thread *thread)
{
	bool returns = leader_of(thread)->parked;

	leader_of(thread)->parked = false;
	if (unlikely(shared_of(thread)->token || mvx_may_have_stale_views(thread)) &&
	    __mvx_resume_shared(thread, returns))
		return -EINTR;
	return mvx_check_views(thread);
}

#endif /* _POPCORN_MVX_LEADER_MEMORY_ACCESS_H */
