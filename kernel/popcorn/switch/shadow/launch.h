/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a shadow. */
#ifndef _POPCORN_SWITCH_SHADOW_LAUNCH_H
#define _POPCORN_SWITCH_SHADOW_LAUNCH_H

#include "link/link.h"
#include "switch/wire.h"

int sw_launch_shadow(struct link *link, u32 id, const struct sw_open *open, size_t len);

#endif /* _POPCORN_SWITCH_SHADOW_LAUNCH_H */
