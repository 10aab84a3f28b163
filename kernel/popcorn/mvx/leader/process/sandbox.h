/* SPDX-License-Identifier: GPL-2.0 */
/* What a leader's sandbox refuses; see mvx/calls/sandbox.c. */
#ifndef _POPCORN_MVX_LEADER_PROCESS_SANDBOX_H
#define _POPCORN_MVX_LEADER_PROCESS_SANDBOX_H

#include "mvx/thread.h"

void mvx_lead_filtered(int nr, u32 verdict);
int mvx_lead_load(struct mvx_thread *thread, const char *path, int err);

#endif /* _POPCORN_MVX_LEADER_PROCESS_SANDBOX_H */
