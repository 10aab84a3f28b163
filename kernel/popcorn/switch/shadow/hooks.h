/* SPDX-License-Identifier: GPL-2.0 */
/* The operations of a task in the shadow. */
#ifndef _POPCORN_SWITCH_SHADOW_HOOKS_H
#define _POPCORN_SWITCH_SHADOW_HOOKS_H

#include <linux/popcorn_hooks.h>

extern const struct popcorn_task_ops sw_shadow_task_ops;

#endif /* _POPCORN_SWITCH_SHADOW_HOOKS_H */
