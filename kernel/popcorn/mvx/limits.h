/* SPDX-License-Identifier: GPL-2.0 */
/* The limits and intervals of MVX. */
#ifndef _POPCORN_MVX_LIMITS_H
#define _POPCORN_MVX_LIMITS_H

#include <linux/sizes.h>

/* A batch is sent when it has this many bytes or holds, or is this old. */
#define MVX_BATCH_BYTES		SZ_128K
#define MVX_BATCH_HOLDS		25
#define MVX_BATCH_MS		12

/* How many bytes of records a leader may be ahead by. */
#define MVX_CREDIT		SZ_2M
/* A follower returns credit in steps of this. */
#define MVX_CREDIT_STEP		SZ_512K

/* Past this, a stream's outputs wait instead of being held. */
#define MVX_MAX_HELD_BYTES	SZ_2M
/* What a hold counts for, beside its payload. */
#define MVX_HOLD_COST		512

/* A longer payload travels as a digest. */
#define MVX_MAX_INLINE_PAYLOAD	64

/* Of the file contents in one mapping. */
#define MVX_MAX_SNAPSHOT	SZ_1G

/* Of the files that one thread has open for itself alone. */
#define MVX_MAX_PRIVATE_FILES	4

/* Of the temporary files, named after an address, that a process can be using. */
#define MVX_MAX_NUMBERED_NAMES	16

/* Of the queries that a follower has passed over, and has yet to make. */
#define MVX_MAX_PASSED		32

/* How many readings of the coarse clock in a row can give the same time. */
#define MVX_CLOCK_READINGS	64

/* How long a thread can keep retaking the turn ahead of one that waits. */
#define MVX_TURN_SLICE_MS	2

#define MVX_WATCHDOG_MS		100

/* Of a divergence report. */
#define MVX_HISTORY		8
#define MVX_MAX_TEXT		256

#endif /* _POPCORN_MVX_LIMITS_H */
