/* SPDX-License-Identifier: GPL-2.0 */
/* Calls on several messages. */
#ifndef _POPCORN_MVX_CALLS_MMSG_H
#define _POPCORN_MVX_CALLS_MMSG_H

#include "mvx/thread.h"

long mvx_mmsg(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_MMSG_H */
