/* SPDX-License-Identifier: GPL-2.0 */
/* Getting hold of a running process, to change its settings. */
#ifndef _POPCORN_SWITCH_HOME_ADOPT_H
#define _POPCORN_SWITCH_HOME_ADOPT_H

#include "switch/group.h"

struct sw_group *sw_group_obtain(struct task_struct *process);
bool sw_may_change(struct mm_struct *mm);

#endif /* _POPCORN_SWITCH_HOME_ADOPT_H */
