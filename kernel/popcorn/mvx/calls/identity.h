/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POPCORN_MVX_CALLS_IDENTITY_H
#define _POPCORN_MVX_CALLS_IDENTITY_H

#include "mvx/thread.h"

struct cred;

void mvx_identity_of(struct mvx_identity *identity, const struct cred *cred);
bool mvx_identity_call(struct mvx_thread *thread, long *ret);

#endif /* _POPCORN_MVX_CALLS_IDENTITY_H */
