/* SPDX-License-Identifier: GPL-2.0 */
/* A program's own sandbox. */
#ifndef _POPCORN_MVX_CALLS_SANDBOX_H
#define _POPCORN_MVX_CALLS_SANDBOX_H

#include "mvx/thread.h"

long mvx_confine(struct mvx_thread *thread);
struct mvx_denial mvx_describe_call(struct mvx_thread *thread, struct pt_regs *regs, int nr);
struct mvx_denial mvx_describe_library(const char *path);

static inline bool mvx_is_same_call(const struct mvx_denial *a, const struct mvx_denial *b)
{
	return a->id == b->id && a->signature == b->signature;
}

#endif /* _POPCORN_MVX_CALLS_SANDBOX_H */
