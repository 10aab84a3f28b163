/* SPDX-License-Identifier: GPL-2.0 */
/* The list of nodes, and the link to each. */
#ifndef _POPCORN_LINK_NODES_H
#define _POPCORN_LINK_NODES_H

#include <linux/wait.h>
#include <uapi/linux/popcorn.h>

#include "link/link.h"

/**
 * struct link_node_state - what is known of a node at one moment
 * @address: its address, as the nodes file has it.
 * @self: it is this node.
 * @online: it has a live link, which is not drained and has not been silent for long.
 * @encrypted: that link is encrypted.
 * @isa: its ISA, if it is this node or online.
 * @reason: why it is neither.
 */
struct link_node_state {
	char address[POPCORN_ADDRESS_SIZE];
	bool self;
	bool online;
	bool encrypted;
	enum link_isa isa;
	char reason[POPCORN_REASON_SIZE];
};

/* Woken when link_generation() changes, as it does whenever a link's need may have. */
extern struct wait_queue_head link_changes;
unsigned int link_generation(void);

/* Hears what becomes of each link. */
struct link_observer {
	void (*up)(const struct link *link, bool encrypted);
	void (*resumed)(const struct link *link, const char *cause);
	void (*down)(const struct link *link, const char *cause);
};

int link_init(const struct link_observer *on_change);
/* Takes every link down, and returns once the clients have been told. */
void link_exit(void);

unsigned int link_nr_nodes(void);
/* A bit for each node that is online. */
u32 link_online_nodes(void);
/* Returns false if the list has no such node. */
bool link_node_state(int node, struct link_node_state *state);

/* The ioctls of the same names. These check their arguments. */
int link_get_links(struct popcorn_links __user *arg);
int link_set_nodes(const struct popcorn_nodes *nodes);
int link_add(const struct popcorn_link *request);
int link_set_offline(const struct popcorn_offline *request);
int link_drain(const struct popcorn_drain *request);

#endif /* _POPCORN_LINK_NODES_H */
