/* SPDX-License-Identifier: GPL-2.0 */
/* Writing an object's agreed stores to its file. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_WRITE_H
#define _POPCORN_MVX_LEADER_MEMORY_WRITE_H

#include "mvx/leader/memory/origin.h"
#include "mvx/memory/changes.h"

s64 mvx_write_changes(struct mvx_origin *origin, const struct mvx_changes *changes);

#endif /* _POPCORN_MVX_LEADER_MEMORY_WRITE_H */
