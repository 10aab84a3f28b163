/* SPDX-License-Identifier: GPL-2.0 */
/* Giving up the turn, and taking signals, between calls. */
#ifndef _POPCORN_MVX_LEADER_PAUSE_H
#define _POPCORN_MVX_LEADER_PAUSE_H

#include "mvx/thread.h"

void mvx_lead_sample(struct mvx_thread *thread);
int mvx_lead_tick(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_LEADER_PAUSE_H */
