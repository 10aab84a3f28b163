/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a clock. */
#ifndef _POPCORN_MVX_CALLS_CLOCK_H
#define _POPCORN_MVX_CALLS_CLOCK_H

#include "mvx/thread.h"

long mvx_read_clock(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_CLOCK_H */
