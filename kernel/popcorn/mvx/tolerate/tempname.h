/* SPDX-License-Identifier: GPL-2.0 */
/* Letting the variants make up different names for a temporary file. */
#ifndef _POPCORN_MVX_TOLERATE_TEMPNAME_H
#define _POPCORN_MVX_TOLERATE_TEMPNAME_H

#include "mvx/thread.h"

bool mvx_adopt_name(const struct sc_call *call, const struct mvx_point *point,
		    const struct sc_field *ours, const struct sc_field *theirs,
		    size_t start);
bool mvx_pair_names(struct mvx_thread *thread, const struct mvx_point *point,
		    const struct sc_field *ours, const struct sc_field *theirs);

#endif /* _POPCORN_MVX_TOLERATE_TEMPNAME_H */
