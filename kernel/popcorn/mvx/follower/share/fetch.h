/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the leader for bytes that its records lack. */
#ifndef _POPCORN_MVX_FOLLOWER_SHARE_FETCH_H
#define _POPCORN_MVX_FOLLOWER_SHARE_FETCH_H

#include "mvx/thread.h"

int mvx_fetch(struct mvx_thread *thread, struct mvx_msg_fetch *request, void *buffer, u32 len);
int mvx_ask(struct mvx_thread *thread, struct mvx_msg_ask *ask, struct mvx_answer *answer,
	    u32 room);
int mvx_receive_data(struct mvx_stream *stream, const struct mvx_msg_data *msg, size_t len);

#endif /* _POPCORN_MVX_FOLLOWER_SHARE_FETCH_H */
