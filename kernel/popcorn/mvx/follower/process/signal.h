/* SPDX-License-Identifier: GPL-2.0 */
/* A follower's signals. */
#ifndef _POPCORN_MVX_FOLLOWER_PROCESS_SIGNAL_H
#define _POPCORN_MVX_FOLLOWER_PROCESS_SIGNAL_H

#include "mvx/thread.h"

int mvx_follow_dequeue(kernel_siginfo_t *info, enum pid_type *type);
void mvx_signal_replay(struct mvx_thread *thread, const struct mvx_record *record);
int mvx_consume_result(struct mvx_thread *thread, const struct mvx_record *record);
void mvx_follow_unblocked(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_FOLLOWER_PROCESS_SIGNAL_H */
