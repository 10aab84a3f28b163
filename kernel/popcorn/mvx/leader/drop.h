/* SPDX-License-Identifier: GPL-2.0 */
/* Going on without one of several followers. */
#ifndef _POPCORN_MVX_LEADER_DROP_H
#define _POPCORN_MVX_LEADER_DROP_H

#include "mvx/leader/state.h"

bool mvx_drop_follower(struct mvx_session *session, const struct link *link, const char *reason);

#endif /* _POPCORN_MVX_LEADER_DROP_H */
