// SPDX-License-Identifier: GPL-2.0
/* Where a leader's time goes: its counts and its tracepoints. */

#include "mvx/leader/status.h"

#define CREATE_TRACE_POINTS
#include "mvx/leader/trace.h"

/* A new call takes the place of the rarest. Threads may race here, and lose a count. */
void mvx_count_wait(struct mvx_counts *counts, u32 id)
{
	struct mvx_wait_cause *cause, *rarest = counts->waited;

	for (cause = counts->waited; cause < counts->waited + MVX_MAX_WAIT_CAUSES; cause++) {
		if (cause->id == id) {
			cause->count++;
			return;
		}
		if (cause->count < rarest->count)
			rarest = cause;
	}
	*rarest = (struct mvx_wait_cause){ id, 1 };
}
