/* SPDX-License-Identifier: GPL-2.0 */
/* System V shared memory. */
#ifndef _POPCORN_MVX_CALLS_SEGMENT_H
#define _POPCORN_MVX_CALLS_SEGMENT_H

#include "mvx/thread.h"

enum { SHMAT_ARG_ID, SHMAT_ARG_ADDRESS, SHMAT_ARG_FLAGS };

long mvx_shmat(struct mvx_thread *thread);
long mvx_shmdt(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_SEGMENT_H */
