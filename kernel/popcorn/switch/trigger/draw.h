/* SPDX-License-Identifier: GPL-2.0 */
/* Draws from the kernel's random source, in the units of &struct sw_triggers. */
#ifndef _POPCORN_SWITCH_TRIGGER_DRAW_H
#define _POPCORN_SWITCH_TRIGGER_DRAW_H

#include <linux/ktime.h>

bool sw_happens(u32 chance);
ktime_t sw_draw_stay(u32 rate);
s64 sw_draw_skip(u32 chance);

#endif /* _POPCORN_SWITCH_TRIGGER_DRAW_H */
