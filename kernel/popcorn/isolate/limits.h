/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes and limits of physical isolation. */
#ifndef _POPCORN_ISOLATE_LIMITS_H
#define _POPCORN_ISOLATE_LIMITS_H

#include <asm/page.h>

/* Memory is taken from the system, and given back, in aligned units of 256 KiB. */
#define UNIT_SHIFT		18
#define UNIT_SIZE		(1UL << UNIT_SHIFT)
#define UNIT_KIB		(UNIT_SIZE >> 10)
#define UNIT_ORDER		(UNIT_SHIFT - PAGE_SHIFT)
#define UNIT_PAGES		(1U << UNIT_ORDER)

#define GUARD_DEFAULT_KIB	512
#define GUARD_MAX_KIB		16384

/* The default limits, as shares of the node's memory. */
#define USER_LIMIT_PERCENT	50
#define TOTAL_LIMIT_PERCENT	75

/* An arena keeps this many empty units for reuse, and one more for every 64 open. */
#define SPARE_DATA_UNITS	8
#define SPARE_TABLE_UNITS	1
#define SPARE_RATIO		64

/* A further chunk looks for room to grow to 8 times the arena, and to 8 MiB. */
#define ROOM_FACTOR		8
#define ROOM_MIN_UNITS		32

/* How often a search for a new chunk is repeated after reclaim. */
#define RECLAIM_TRIES		16

#endif /* _POPCORN_ISOLATE_LIMITS_H */
