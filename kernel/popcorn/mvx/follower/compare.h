/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two variants' calls are the same. */
#ifndef _POPCORN_MVX_FOLLOWER_COMPARE_H
#define _POPCORN_MVX_FOLLOWER_COMPARE_H

#include "mvx/stream.h"

/**
 * struct mvx_difference - where two calls first differ
 * @field: the follower's, or NULL if they are different calls.
 * @offset: in its data, or -1.
 * @digest: only a digest is known to differ.
 */
struct mvx_difference {
	const struct sc_field *field;
	s64 offset;
	bool digest;
};

bool mvx_compare(struct mvx_thread *thread, const struct mvx_point *ours,
		 const struct mvx_point *theirs, struct mvx_difference *difference);
size_t mvx_first_difference(const u8 *a, size_t a_len, const u8 *b, size_t b_len);

#endif /* _POPCORN_MVX_FOLLOWER_COMPARE_H */
