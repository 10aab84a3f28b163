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

bool peers_read(struct peers *peers, struct error *error);

#endif
