/* SPDX-License-Identifier: GPL-2.0 */
/* The lifetime of a thread's state in the shadow. */
#ifndef _POPCORN_SWITCH_SHADOW_THREAD_H
#define _POPCORN_SWITCH_SHADOW_THREAD_H

#include "switch/shadow/shadow.h"

struct sw_shadow_thread *sw_shadow_thread_new(struct sw_process *process);
void sw_shadow_thread_free(struct sw_shadow_thread *thread);

#endif /* _POPCORN_SWITCH_SHADOW_THREAD_H */
