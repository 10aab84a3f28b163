/* SPDX-License-Identifier: GPL-2.0 */
/* A follower describes what it saw. */
#ifndef _POPCORN_MVX_FOLLOWER_MISMATCH_H
#define _POPCORN_MVX_FOLLOWER_MISMATCH_H

#include "mvx/follower/compare.h"

void mvx_report_mismatch(struct mvx_thread *thread, const struct mvx_point *point,
			 const struct mvx_record *record,
			 const struct mvx_difference *difference);
void mvx_report_stall(struct mvx_thread *thread, const struct mvx_point *point);

#endif /* _POPCORN_MVX_FOLLOWER_MISMATCH_H */
