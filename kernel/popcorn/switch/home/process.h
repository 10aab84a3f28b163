/* SPDX-License-Identifier: GPL-2.0 */
/* Making home's half of an address space. */
#ifndef _POPCORN_SWITCH_HOME_PROCESS_H
#define _POPCORN_SWITCH_HOME_PROCESS_H

#include "switch/home/home.h"

struct sw_process *sw_home_obtain(struct sw_group *group, struct sw_image *image,
				  struct mm_struct *mm);
void sw_home_set_on(struct sw_process *process, bool on);

#endif /* _POPCORN_SWITCH_HOME_PROCESS_H */
