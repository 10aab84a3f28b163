/* SPDX-License-Identifier: GPL-2.0 */
/* Giving pages back to home. */
#ifndef _POPCORN_SWITCH_SHADOW_SERVE_H
#define _POPCORN_SWITCH_SHADOW_SERVE_H

#include "switch/shadow/shadow.h"

void sw_shadow_serve(struct sw_process *process, u32 thread, const struct sw_want *want);
void sw_return_shared(struct sw_process *process);
void sw_discard(struct sw_process *process, unsigned long first, unsigned long last);

#endif /* _POPCORN_SWITCH_SHADOW_SERVE_H */
