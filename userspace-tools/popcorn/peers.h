/* SPDX-License-Identifier: GPL-2.0 */
/* Reading /proc/popcorn_peers, and the counts of the links. */
#ifndef POPCORN_PEERS_H
#define POPCORN_PEERS_H

#include <linux/popcorn.h>
#include <stdint.h>

#include "common/error.h"

/* The strings point into the text of the list. */
struct peer {
	const char *address;
	const char *state;
	bool self;
	bool online;
	bool encrypted;
	uint64_t resumes;	/* of links to it, since the module was loaded */
	const char *isa;	/* NULL while offline */
	const char *reason;	/* NULL unless offline */
};

struct peers {
	unsigned int count;
	uint64_t resumes;	/* in all, with those of nodes that are no longer listed */
	struct peer peer[POPCORN_MAX_NODES];
	char text[POPCORN_MAX_NODES * (POPCORN_ADDRESS_SIZE + POPCORN_REASON_SIZE + 32)];
};

/**
 * struct presence - which of a program's followers are there
 * @nodes: those, if they are @enough; or else this node, which the module never finds online.
 * @some_away: not all are.
 * @enough: all are, or one of another ISA than this node's is.
 */
struct presence {
	uint32_t nodes;
	bool some_away;
	bool enough;
};

bool peers_read(struct peers *peers, struct error *error);
/* A bit for each node in @list, a value of --followers. */
bool peers_find(const char *list, uint32_t *nodes, struct error *error);
/* The same for a program that does without those that are away. */
bool peers_find_present(const char *list, struct presence *found, struct error *error);

#endif
