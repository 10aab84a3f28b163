/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POPCORN_MVX_CALLS_CLOCK_H
#define _POPCORN_MVX_CALLS_CLOCK_H

#include "mvx/stream.h"

u64 mvx_clock_sample(struct mvx_process *process);
void mvx_clock_take(struct mvx_process *process, const struct mvx_record *result);
bool mvx_clock_call(struct mvx_thread *thread, long *ret);

static inline bool mvx_is_tick(const struct mvx_record *record)
{
	return record->type == MVX_REC_RESULT && (record->flags & MVX_TICK);
}

#endif /* _POPCORN_MVX_CALLS_CLOCK_H */
