/* SPDX-License-Identifier: GPL-2.0 */
/* The shared memory that a process which has diverged could have changed. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_TAINT_H
#define _POPCORN_MVX_LEADER_MEMORY_TAINT_H

#include "mvx/leader/state.h"

bool mvx_shares_memory(struct mvx_stream *stream, struct mvx_stream *diverged);
void mvx_taint_memory(struct mvx_stream *diverged);

#endif /* _POPCORN_MVX_LEADER_MEMORY_TAINT_H */
