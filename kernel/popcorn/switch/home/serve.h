/* SPDX-License-Identifier: GPL-2.0 */
/* Answering the shadow's faults. */
#ifndef _POPCORN_SWITCH_HOME_SERVE_H
#define _POPCORN_SWITCH_HOME_SERVE_H

#include "switch/home/home.h"

void sw_home_serve(struct sw_process *process, u32 thread, const struct sw_want *want);

#endif /* _POPCORN_SWITCH_HOME_SERVE_H */
