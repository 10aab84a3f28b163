/* SPDX-License-Identifier: GPL-2.0 */
/* The followers' messages. */
#ifndef _POPCORN_MVX_LEADER_RECEIVE_H
#define _POPCORN_MVX_LEADER_RECEIVE_H

#include "mvx/session.h"

int mvx_leader_receive(struct mvx_session *session, struct link *link, u16 type,
		       const struct mvx_msg *msg, u32 len);

#endif /* _POPCORN_MVX_LEADER_RECEIVE_H */
