/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's own ids. */
#ifndef _POPCORN_MVX_CALLS_IDENTITY_H
#define _POPCORN_MVX_CALLS_IDENTITY_H

#include "mvx/thread.h"

struct cred;

void mvx_identity_of(struct mvx_identity *identity, const struct cred *cred);
long mvx_get_id(struct mvx_thread *thread);
long mvx_set_id(struct mvx_thread *thread);
long mvx_set_tid_address(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_IDENTITY_H */
