/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POPCORN_MVX_FOLLOWER_REORDER_H
#define _POPCORN_MVX_FOLLOWER_REORDER_H

#include "mvx/thread.h"

struct mvx_record *mvx_reorder(struct mvx_thread *thread, const struct mvx_point *point);
int mvx_report_unmatched(struct mvx_thread *thread, const struct mvx_point *point);
void mvx_forget_passed(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_FOLLOWER_REORDER_H */
