/* SPDX-License-Identifier: GPL-2.0 */
/* Calls that differ in one field alone. */
#ifndef _POPCORN_MVX_FOLLOWER_ADOPT_H
#define _POPCORN_MVX_FOLLOWER_ADOPT_H

#include "mvx/follower/compare.h"

int mvx_rule_to_adopt(struct mvx_thread *thread, const struct mvx_point *ours,
		      const struct mvx_record *record, const struct mvx_difference *difference);
bool mvx_adopt_field(struct mvx_thread *thread, const struct mvx_point *ours,
		     const struct mvx_record *record, const struct mvx_difference *difference);

#endif /* _POPCORN_MVX_FOLLOWER_ADOPT_H */
