/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces of a read: from the leader, or from a follower's own copy of the file. */
#ifndef _POPCORN_MVX_FOLLOWER_SHARE_REPLICA_H
#define _POPCORN_MVX_FOLLOWER_SHARE_REPLICA_H

#include "mvx/thread.h"

int mvx_follow_data(struct mvx_thread *thread, const struct mvx_record *record);
int mvx_follow_source(struct mvx_thread *thread, const struct mvx_record *record);

#endif /* _POPCORN_MVX_FOLLOWER_SHARE_REPLICA_H */
