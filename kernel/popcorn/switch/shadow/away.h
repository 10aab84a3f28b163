/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that runs in the shadow. */
#ifndef _POPCORN_SWITCH_SHADOW_AWAY_H
#define _POPCORN_SWITCH_SHADOW_AWAY_H

#include "switch/shadow/shadow.h"

long sw_away_syscall(struct pt_regs *regs, int nr, bool compat);
void sw_await_arrival(struct sw_shadow_thread *thread, struct pt_regs *regs);

#endif /* _POPCORN_SWITCH_SHADOW_AWAY_H */
