/* SPDX-License-Identifier: GPL-2.0 */
/* Making the shadow's half of an address space. */
#ifndef _POPCORN_SWITCH_SHADOW_PROCESS_H
#define _POPCORN_SWITCH_SHADOW_PROCESS_H

#include "switch/shadow/shadow.h"

struct sw_process *sw_shadow_new(u32 id, const struct sw_open *open, size_t len);

#endif /* _POPCORN_SWITCH_SHADOW_PROCESS_H */
