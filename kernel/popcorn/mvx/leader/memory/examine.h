/* SPDX-License-Identifier: GPL-2.0 */
/* What only a leader can find out about a mapping. */
#ifndef _POPCORN_MVX_LEADER_MEMORY_EXAMINE_H
#define _POPCORN_MVX_LEADER_MEMORY_EXAMINE_H

#include "mvx/thread.h"

long mvx_examine_mapping(struct mvx_thread *thread, void *finding);
long mvx_sync_mapping(struct mvx_thread *thread, void *unused);

#endif /* _POPCORN_MVX_LEADER_MEMORY_EXAMINE_H */
