/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's side of views; see mvx/memory/view.c. */
#ifndef _POPCORN_MVX_LEADER_SHARE_VIEW_H
#define _POPCORN_MVX_LEADER_SHARE_VIEW_H

#include "mvx/thread.h"

unsigned long mvx_view_page_limit(void);
void mvx_lead_page(struct mvx_thread *thread, u32 id, pgoff_t index, pgoff_t end);
void mvx_lead_unmapped(struct mvx_thread *thread);
int __mvx_check_views(struct mvx_thread *thread);
int mvx_serve_page(struct mvx_session *session, unsigned int follower,
		   const struct mvx_msg_fetch *msg);

/* One of the thread's calls is returning. Returns 0 or -EINTR. */
static inline int mvx_check_views(struct mvx_thread *thread)
{
	return list_empty(&thread->process->views->list) ? 0 : __mvx_check_views(thread);
}

#endif /* _POPCORN_MVX_LEADER_SHARE_VIEW_H */
