/* SPDX-License-Identifier: GPL-2.0 */
/* Carrying switching over an exec. */
#ifndef _POPCORN_SWITCH_HOME_EXEC_H
#define _POPCORN_SWITCH_HOME_EXEC_H

#include "switch/home/home.h"

struct linux_binprm;

int sw_check_points(struct sw_group *group, struct sw_settings *settings,
		    const struct sw_image *image);
int sw_exec(struct sw_home_thread *thread, struct linux_binprm *bprm);
void sw_finish_exec(struct sw_home_thread *thread);

#endif /* _POPCORN_SWITCH_HOME_EXEC_H */
