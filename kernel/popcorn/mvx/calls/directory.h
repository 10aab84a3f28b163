/* SPDX-License-Identifier: GPL-2.0 */
/* Listing a directory. */
#ifndef _POPCORN_MVX_CALLS_DIRECTORY_H
#define _POPCORN_MVX_CALLS_DIRECTORY_H

#include "mvx/thread.h"

long mvx_getdents(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_DIRECTORY_H */
