/* SPDX-License-Identifier: GPL-2.0 */
/* System V shared memory. */
#ifndef _POPCORN_MVX_CALLS_SEGMENT_H
#define _POPCORN_MVX_CALLS_SEGMENT_H

#include "mvx/thread.h"

struct mvx_finding;

enum { SHMAT_ARG_ID, SHMAT_ARG_ADDRESS, SHMAT_ARG_FLAGS };

long mvx_shmat(struct mvx_thread *thread);
long mvx_shmdt(struct mvx_thread *thread);
struct mvx_segment *mvx_segment_found(struct mvx_views *views, const struct mvx_finding *finding);

#endif /* _POPCORN_MVX_CALLS_SEGMENT_H */
