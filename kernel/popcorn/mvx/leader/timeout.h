/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's timeouts. */
#ifndef _POPCORN_MVX_LEADER_TIMEOUT_H
#define _POPCORN_MVX_LEADER_TIMEOUT_H

#include "mvx/stream.h"

void mvx_note_start(const struct mvx_session *session);
void mvx_leader_check(struct mvx_session *session);

#endif /* _POPCORN_MVX_LEADER_TIMEOUT_H */
