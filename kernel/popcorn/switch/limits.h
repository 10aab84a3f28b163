/* SPDX-License-Identifier: GPL-2.0 */
/* The limits and the tuning of ISA switching. */
#ifndef _POPCORN_SWITCH_LIMITS_H
#define _POPCORN_SWITCH_LIMITS_H

#include <linux/sizes.h>
#include <linux/time64.h>

/* The addresses that both ISAs have, less those that a node may forbid. */
#define SW_LOWEST_ADDRESS	SZ_1M
#define SW_ADDRESS_LIMIT	((1UL << 47) - SZ_4K)

/* How long a peer may be silent, or keep a shared page. */
#define SW_TIMEOUT_MS		10000
/* How long a shadow may take to start, and threads to come home. */
#define SW_PATIENCE_MS		30000

#define SW_DEFAULT_RATE		20

/* Pages that move with the threads of one process. Each has a twin on both nodes. */
#define SW_MAX_TRAVELLERS	512
/*
 * A page stops travelling after this many stays on a node that did not use it. A stay
 * counts several times if the other node had changed it, since that move cost more.
 */
#define SW_MAX_IDLE		120
#define SW_IDLE_IF_CHANGED	15
/* It also stops after this many moves without a change. Both nodes then keep a copy. */
#define SW_MAX_CLEAN		240

#define SW_MAX_READAHEAD	32
#define SW_RECALL_BATCH		256
#define SW_PAGE_BATCH		SZ_64K
/* Threads wait while the link has this much left to send. */
#define SW_MAX_BACKLOG		SZ_8M

/* So that two nodes that fight for a page both get to use it. */
#define SW_KEEP_UNUSED_NS	(2 * NSEC_PER_MSEC)
#define SW_KEEP_USED_NS		(100 * NSEC_PER_USEC)
/* Other processes wait while a shared page is away. */
#define SW_KEEP_SHARED_NS	(2 * NSEC_PER_MSEC)

/* After this long, the nodes' clocks may have drifted by a trip's time. */
#define SW_CLOCK_TRUST_NS	(250 * NSEC_PER_MSEC)

/* Of the events that one forwarded epoll_wait() returns. */
#define SW_MAX_EPOLL_EVENTS	1024
/* Descriptors that a shadow knows to be sockets without asking. */
#define SW_KNOWN_SOCKETS	1024

#define SW_MAX_PROGRAM_HEADERS	32
#define SW_MAX_NAMES_SIZE	SZ_16M

#endif /* _POPCORN_SWITCH_LIMITS_H */
