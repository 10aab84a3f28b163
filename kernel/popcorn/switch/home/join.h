/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a thread in step with its group's settings. */
#ifndef _POPCORN_SWITCH_HOME_JOIN_H
#define _POPCORN_SWITCH_HOME_JOIN_H

#include "switch/home/home.h"

u32 sw_take_settings(struct sw_home_thread *thread);

#endif /* _POPCORN_SWITCH_HOME_JOIN_H */
