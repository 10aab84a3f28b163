/* SPDX-License-Identifier: GPL-2.0 */
/* Getting a shadow for a process, and ending it. */
#ifndef _POPCORN_SWITCH_HOME_CONNECT_H
#define _POPCORN_SWITCH_HOME_CONNECT_H

#include "switch/home/home.h"

int sw_connect(struct sw_process *process);
int sw_connect_or_report(struct sw_process *process);
void sw_end_shadow(struct sw_process *process);

#endif /* _POPCORN_SWITCH_HOME_CONNECT_H */
