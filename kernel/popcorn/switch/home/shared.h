/* SPDX-License-Identifier: GPL-2.0 */
/* Pages that other processes at home can reach too. */
#ifndef _POPCORN_SWITCH_HOME_SHARED_H
#define _POPCORN_SWITCH_HOME_SHARED_H

#include "switch/home/home.h"

bool sw_cannot_share(struct vm_area_struct *vma);
int sw_give_shared(struct sw_process *process, u32 thread, unsigned long index, bool writable);

#endif /* _POPCORN_SWITCH_HOME_SHARED_H */
