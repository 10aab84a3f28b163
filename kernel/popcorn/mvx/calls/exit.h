/* SPDX-License-Identifier: GPL-2.0 */
/* The end of a thread or a process. */
#ifndef _POPCORN_MVX_CALLS_EXIT_H
#define _POPCORN_MVX_CALLS_EXIT_H

#include "mvx/thread.h"

void mvx_prepare_exit(struct mvx_thread *thread, bool all);
long mvx_exit_call(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_EXIT_H */
