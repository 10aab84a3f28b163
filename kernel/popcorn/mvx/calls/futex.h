/* SPDX-License-Identifier: GPL-2.0 */
/* Futexes whose word holds a thread's id. */
#ifndef _POPCORN_MVX_CALLS_FUTEX_H
#define _POPCORN_MVX_CALLS_FUTEX_H

#include "mvx/thread.h"

long mvx_lock_pi(struct mvx_thread *thread);
long mvx_unlock_pi(struct mvx_thread *thread);
bool mvx_holds_robust_locks(void);
void mvx_abandon_awaited_locks(struct mvx_thread *thread);
void mvx_abandon_robust_locks(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_FUTEX_H */
