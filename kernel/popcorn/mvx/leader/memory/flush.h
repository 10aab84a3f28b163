/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing an object's stores, so that they can reach its file. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_FLUSH_H
#define _POPCORN_MVX_LEADER_MEMORY_FLUSH_H

#include "mvx/leader/memory/origin.h"

/* If they differ, that is a divergence, as it always is for an exposed object. */
#define MVX_FLUSH_INSIST	BIT(0)
/* If they do not, the object is exposed from then on. */
#define MVX_FLUSH_EXPOSE	BIT(1)
/* If nothing maps it, close it even if they differ. */
#define MVX_FLUSH_CLOSE		BIT(2)
/* Do nothing if a thread has the token. */
#define MVX_FLUSH_IF_IDLE	BIT(3)

void mvx_flush_work(struct work_struct *work);
u64 mvx_flush_start(struct mvx_origin *origin, unsigned int wishes);
int mvx_flush(struct mvx_origin *origin, unsigned int wishes);
int mvx_receive_checked(struct mvx_session *session, unsigned int follower,
			const struct mvx_msg_stores_checked *msg, size_t len);

bool __mvx_has_unwritten(struct mvx_thread *thread);
int mvx_flush_unwritten(struct mvx_thread *thread);
void mvx_flush_at_exit(struct mvx_thread *thread);
void mvx_check_origins(struct mvx_session *session);

/* Whether stores that the thread may know of have yet to reach a file that others can read. */
static inline bool mvx_has_unwritten(struct mvx_thread *thread)
{
	return unlikely(xa_marked(&thread->session->objects, MVX_UNWRITTEN)) &&
	       __mvx_has_unwritten(thread);
}

#endif /* _POPCORN_MVX_LEADER_MEMORY_FLUSH_H */
