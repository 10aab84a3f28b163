/* SPDX-License-Identifier: GPL-2.0 */
/* A shadow's first task. */
#ifndef _POPCORN_SWITCH_SHADOW_WORKER_H
#define _POPCORN_SWITCH_SHADOW_WORKER_H

#include "switch/shadow/shadow.h"

/* Returns when the shadow is being killed. */
void sw_work(struct sw_shadow_thread *self);

#endif /* _POPCORN_SWITCH_SHADOW_WORKER_H */
