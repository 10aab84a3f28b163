/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the peers, in words. */
#ifndef _POPCORN_PEERS_H
#define _POPCORN_PEERS_H

#include <linux/types.h>
#include <uapi/linux/popcorn.h>

#define PEERS_EXPLANATION_SIZE	(POPCORN_REASON_SIZE + 64)

/*
 * Say why there is no link to any of @nodes, a bit for each or 0 for all peers.
 * For example: "node 1 is offline: wrong key; ...".
 */
void peers_explain_offline(u32 nodes, char *buf, size_t size);

int peers_init(void);
void peers_exit(void);

#endif /* _POPCORN_PEERS_H */
