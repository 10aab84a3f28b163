/* SPDX-License-Identifier: GPL-2.0 */
/* When a leader's threads take and let go of their token. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_ORDER_H
#define _POPCORN_MVX_LEADER_MEMORY_ORDER_H

#include "mvx/leader/state.h"

int mvx_record_shared(struct mvx_thread *thread, enum mvx_view_change change, u32 id, u64 index);
int mvx_take_token(struct mvx_thread *thread, bool may_give_up);
int mvx_join_token(struct mvx_thread *thread, struct mvx_token *other);
void __mvx_park_token(struct mvx_thread *thread, bool keep);

/* The thread has recorded a call, or a pause. @keep: that is not expected to take long. */
static inline void mvx_park_token(struct mvx_thread *thread, bool keep)
{
	leader_of(thread)->parked = true;
	if (unlikely(leader_of(thread)->has_token))
		__mvx_park_token(thread, keep);
}

static inline bool mvx_keeps_token_waiting(const struct mvx_thread *thread)
{
	return leader_of(thread)->has_token && mvx_token_is_wanted(shared_of(thread)->token);
}

long mvx_lead_syscall(struct pt_regs *regs, int nr, bool compat);
void mvx_limit_last_stretch(struct mvx_thread *thread);
void mvx_keep_token_to_end(struct mvx_thread *thread);
void mvx_take_last_token(struct mvx_thread *thread);
void mvx_drop_token(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_LEADER_MEMORY_ORDER_H */
