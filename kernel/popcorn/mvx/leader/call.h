/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's side of a call; &struct mvx_role describes these. */
#ifndef _POPCORN_MVX_LEADER_CALL_H
#define _POPCORN_MVX_LEADER_CALL_H

#include "mvx/thread.h"

long mvx_lead(struct mvx_thread *thread);
int mvx_lead_point(struct mvx_thread *thread, const struct mvx_point *point, bool wait);
long mvx_lead_share(struct mvx_thread *thread, mvx_question_t *ask, void *data, u32 size);

#endif /* _POPCORN_MVX_LEADER_CALL_H */
