/* SPDX-License-Identifier: GPL-2.0 */
/* What every variant does in a clone(). */
#ifndef _POPCORN_MVX_CALLS_CLONE_H
#define _POPCORN_MVX_CALLS_CLONE_H

#include "mvx/thread.h"

enum { CLONE_ARG_FLAGS, CLONE_ARG_STACK, CLONE_ARG_PARENT_TID, CLONE_ARG_CHILD_TID };

static inline u32 mvx_clone_flags(const struct mvx_thread *thread)
{
	return thread->call.args[CLONE_ARG_FLAGS];
}

static inline int __user *mvx_parent_tid(const struct mvx_thread *thread)
{
	return u64_to_user_ptr(thread->call.args[CLONE_ARG_PARENT_TID]);
}

int mvx_prepare_child(struct mvx_thread *parent, struct mvx_stream *stream, u32 id);
long mvx_run_clone(struct mvx_thread *parent, u32 flags);
void mvx_set_child_ids(struct mvx_thread *parent, struct mvx_thread *child,
		       const struct mvx_fork *fork);

#endif /* _POPCORN_MVX_CALLS_CLONE_H */
