/* SPDX-License-Identifier: GPL-2.0 */
/* Letting a follower read its own copy of a file. */
#ifndef _POPCORN_MVX_LEADER_SHARE_REPLICA_H
#define _POPCORN_MVX_LEADER_SHARE_REPLICA_H

#include "mvx/thread.h"

bool mvx_may_use_replica(const struct sc_call *call, const struct file *file);
int mvx_name_source(struct mvx_thread *thread, const struct sc_bytes *bytes, loff_t at);
void mvx_receive_copy(struct mvx_stream *stream, unsigned int follower,
		      const struct mvx_msg_copy *msg);
int mvx_serve_source(struct mvx_stream *stream, unsigned int follower,
		     const struct mvx_msg_fetch *msg);

#endif /* _POPCORN_MVX_LEADER_SHARE_REPLICA_H */
