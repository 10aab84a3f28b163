/* SPDX-License-Identifier: GPL-2.0 */
/* The operations of a task at home. */
#ifndef _POPCORN_SWITCH_HOME_HOOKS_H
#define _POPCORN_SWITCH_HOME_HOOKS_H

#include <linux/popcorn_hooks.h>

/* For a task that only carries settings, and may be running any program. */
extern const struct popcorn_task_ops sw_idle_ops;

#endif /* _POPCORN_SWITCH_HOME_HOOKS_H */
