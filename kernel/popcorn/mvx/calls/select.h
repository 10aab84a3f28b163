/* SPDX-License-Identifier: GPL-2.0 */
/* select() and pselect(). */
#ifndef _POPCORN_MVX_CALLS_SELECT_H
#define _POPCORN_MVX_CALLS_SELECT_H

#include "mvx/thread.h"

long mvx_select(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_SELECT_H */
