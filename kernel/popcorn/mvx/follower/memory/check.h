/* SPDX-License-Identifier: GPL-2.0 */
/* A follower's answer to the leader's list of stores. */
#ifndef _POPCORN_MVX_FOLLOWER_MEMORY_CHECK_H
#define _POPCORN_MVX_FOLLOWER_MEMORY_CHECK_H

#include "mvx/session.h"

int mvx_receive_stores(struct mvx_session *session, const struct mvx_msg_stores *msg, size_t len);

#endif /* _POPCORN_MVX_FOLLOWER_MEMORY_CHECK_H */
