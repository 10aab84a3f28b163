/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a session. */
#ifndef _POPCORN_MVX_LEADER_PROCESS_START_H
#define _POPCORN_MVX_LEADER_PROCESS_START_H

struct linux_binprm;

int mvx_start(struct linux_binprm *bprm);

#endif /* _POPCORN_MVX_LEADER_PROCESS_START_H */
