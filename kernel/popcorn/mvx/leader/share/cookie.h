/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's side of cookies; see mvx/cookie/table.c. */
#ifndef _POPCORN_MVX_LEADER_SHARE_COOKIE_H
#define _POPCORN_MVX_LEADER_SHARE_COOKIE_H

#include "mvx/leader/state.h"

void mvx_plan_cookie(struct mvx_thread *thread);
void mvx_settle_cookie(struct mvx_thread *thread);
long mvx_screen_events(struct mvx_thread *thread, long count);
void mvx_finish_cookies(struct mvx_thread *thread, long ret);
bool mvx_is_signalfd(const struct file *file);
void mvx_age_cookies(struct mvx_session *session);

#endif /* _POPCORN_MVX_LEADER_SHARE_COOKIE_H */
