/* SPDX-License-Identifier: GPL-2.0 */
/* A follower's robust mutexes. */
#ifndef _POPCORN_MVX_FOLLOWER_ROBUST_H
#define _POPCORN_MVX_FOLLOWER_ROBUST_H

#include "mvx/thread.h"

void mvx_mark_locks(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_FOLLOWER_ROBUST_H */
