/* SPDX-License-Identifier: GPL-2.0 */
/* The size of a segment of shared memory. */
#ifndef _POPCORN_MVX_TOLERATE_SIZE_H
#define _POPCORN_MVX_TOLERATE_SIZE_H

#include "mvx/record.h"

bool mvx_adopt_size(const struct mvx_point *ours, struct sc_field *theirs, unsigned int count);

#endif /* _POPCORN_MVX_TOLERATE_SIZE_H */
