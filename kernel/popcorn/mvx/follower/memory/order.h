/* SPDX-License-Identifier: GPL-2.0 */
/* A follower's side of shared memory; see mvx/memory/token.c. */
#ifndef _POPCORN_MVX_FOLLOWER_MEMORY_ORDER_H
#define _POPCORN_MVX_FOLLOWER_MEMORY_ORDER_H

#include "mvx/follower/state.h"

int mvx_await_stream(struct mvx_session *session, u32 id, u64 position);
int mvx_take_shared(struct mvx_thread *thread, const struct mvx_view_update *update);
void mvx_follow_abandon(struct mvx_thread *thread);
void mvx_follower_ends(struct mvx_session *session);

#endif /* _POPCORN_MVX_FOLLOWER_MEMORY_ORDER_H */
