/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a leader's waits. */
#ifndef _POPCORN_MVX_LEADER_STATUS_H
#define _POPCORN_MVX_LEADER_STATUS_H

#include "mvx/mvx.h"

void mvx_count_wait(struct mvx_counts *counts, u32 id);

#endif /* _POPCORN_MVX_LEADER_STATUS_H */
