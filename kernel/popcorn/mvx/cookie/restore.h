/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a variant its own cookies back. Each returns 0 or -EINTR. */
#ifndef _POPCORN_MVX_COOKIE_RESTORE_H
#define _POPCORN_MVX_COOKIE_RESTORE_H

#include "mvx/thread.h"

int mvx_restore_siginfo(struct mvx_thread *thread, kernel_siginfo_t *info);
int mvx_apply(struct mvx_thread *thread, long *ret, u32 flags, const struct sc_bytes *outputs);

#endif /* _POPCORN_MVX_COOKIE_RESTORE_H */
