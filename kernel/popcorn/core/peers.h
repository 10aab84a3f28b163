/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing a peer, and the state of the peers in words. */
#ifndef _POPCORN_CORE_PEERS_H
#define _POPCORN_CORE_PEERS_H

#include <linux/types.h>
#include <uapi/linux/popcorn.h>

struct link;
struct link_observer;

#define PEERS_EXPLANATION_SIZE	(POPCORN_REASON_SIZE + 64)

/*
 * Say why there is no link to any of @nodes, a bit for each or 0 for all peers.
 * For example: "node 1 is offline: wrong key; ...".
 */
void peers_explain_offline(u32 nodes, char *buf, size_t size);

/* A live link, to a node of the other ISA if there is one; or NULL. */
struct link *peers_pick(void);

/* Raises the links' events. */
extern const struct link_observer peers_observer;

int peers_init(void);
void peers_exit(void);

#endif /* _POPCORN_CORE_PEERS_H */
