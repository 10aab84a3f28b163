/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a call could tell that an earlier output has yet to take effect. */
#ifndef _POPCORN_MVX_HOLD_MISS_H
#define _POPCORN_MVX_HOLD_MISS_H

#include "mvx/hold/hold.h"

void mvx_note_call(struct mvx_pending *pending, const struct sc_call *call);
bool mvx_would_miss(const struct mvx_holds *holds, const struct sc_call *call, struct file *file,
		    struct file *source);

#endif /* _POPCORN_MVX_HOLD_MISS_H */
