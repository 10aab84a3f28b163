/* SPDX-License-Identifier: GPL-2.0 */
/* Other processes' use of a file that a tree maps to store to. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_OUTSIDE_H
#define _POPCORN_MVX_LEADER_MEMORY_OUTSIDE_H

#include <linux/popcorn_hooks.h>

#include "mvx/leader/memory/origin.h"

extern const struct popcorn_file_ops mvx_file_hooks;

int mvx_check_outsiders(const struct mvx_origin *origin, bool *mapped);

#endif /* _POPCORN_MVX_LEADER_MEMORY_OUTSIDE_H */
