/* SPDX-License-Identifier: GPL-2.0 */
/* The events that tell an operator what a protected program did. */
#ifndef _POPCORN_MVX_REPORT_H
#define _POPCORN_MVX_REPORT_H

#include "mvx/follower/compare.h"

/* Past the calls' own numbers, in mvx_session.reported. */
#define MVX_UNKNOWN_CALL	NR_syscalls
#define MVX_COMPAT_CALL		(NR_syscalls + 1)

/* report.c */
__printf(4, 5)
void mvx_report_unsupported(struct mvx_thread *thread, int nr, const char *name,
			    const char *fmt, ...);
void mvx_report_refusal(struct mvx_thread *thread);
void mvx_locate(struct task_struct *task, struct mvx_variant_state *state);

/* mismatch.c: a follower describes what it saw */
void mvx_report_mismatch(struct mvx_thread *thread, const struct mvx_point *point,
			 const struct mvx_record *record,
			 const struct mvx_difference *difference);
void mvx_report_stall(struct mvx_thread *thread, const struct mvx_point *point);

/* verdict.c: a leader stops the tree, and says why */
int mvx_judge_mismatch(struct mvx_stream *stream, const struct link *link,
		       const struct mvx_msg_mismatch *msg, size_t len);
void mvx_judge_timeout(struct mvx_stream *stream, const struct link *link);
bool mvx_runs_without_calls(struct mvx_stream *stream);

#endif /* _POPCORN_MVX_REPORT_H */
