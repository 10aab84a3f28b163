/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at a file for a follower. */
#ifndef _POPCORN_MVX_LEADER_SHARE_ANSWER_H
#define _POPCORN_MVX_LEADER_SHARE_ANSWER_H

#include "mvx/stream.h"

int mvx_serve_ask(struct mvx_stream *stream, unsigned int follower, const struct mvx_msg_ask *msg,
		  size_t len);

#endif /* _POPCORN_MVX_LEADER_SHARE_ANSWER_H */
