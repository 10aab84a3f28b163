/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two variants' calls are the same. */
#ifndef _POPCORN_MVX_FOLLOWER_COMPARE_H
#define _POPCORN_MVX_FOLLOWER_COMPARE_H

#include "mvx/thread.h"

/**
 * struct mvx_difference - where two calls first differ
 * @field: the follower's, or NULL if they are different calls.
 * @offset: in its data, or -1.
 * @final: they must not count as a match, whatever the leader makes of it.
 */
struct mvx_difference {
	const struct sc_field *field;
	s64 offset;
	bool final;
};

bool mvx_compare(struct mvx_thread *thread, const struct mvx_point *ours,
		 const struct mvx_point *theirs, struct mvx_difference *difference);

#endif /* _POPCORN_MVX_FOLLOWER_COMPARE_H */
