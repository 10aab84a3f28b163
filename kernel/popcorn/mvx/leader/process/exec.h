/* SPDX-License-Identifier: GPL-2.0 */
/* A leader's exec. */
#ifndef _POPCORN_MVX_LEADER_PROCESS_EXEC_H
#define _POPCORN_MVX_LEADER_PROCESS_EXEC_H

#include "mvx/thread.h"

int mvx_lead_exec(struct mvx_thread *thread, struct linux_binprm *bprm);
int mvx_try_exec(struct mvx_thread *thread, const char *path);
__printf(1, 2) int mvx_refuse(const char *fmt, ...);

#endif /* _POPCORN_MVX_LEADER_PROCESS_EXEC_H */
