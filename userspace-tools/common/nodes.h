/* SPDX-License-Identifier: GPL-2.0 */
/* The nodes file. */
#ifndef COMMON_NODES_H
#define COMMON_NODES_H

#include <linux/popcorn.h>
#include <netdb.h>
#include <stddef.h>

#include "common/error.h"

#define NODES_PATH "/etc/popcorn/nodes"
#define NODES_MAX_FILE_SIZE 65536
#define NODES_DEFAULT_PORT 30467
#define NODES_MAX_HOST 253

struct node {
	/* An address in its usual form, or a name in lower case. */
	char host[NODES_MAX_HOST + 1];
	/* The host, with the port unless that is the default. */
	char address[POPCORN_ADDRESS_SIZE];
	bool is_name;
	bool trusted;
	unsigned int port;
	unsigned int line;
};

struct nodes {
	const char *path;
	unsigned int count;
	unsigned int self;
	struct node node[POPCORN_MAX_NODES];
};

/* Checks the syntax alone, and leaves self unset. Overwrites text, which ends in a NUL. */
bool nodes_parse(const char *path, char *text, size_t len, struct nodes *nodes,
		 struct error *error);
/* Resolves the names in a parsed list, and finds this node in it. */
bool nodes_locate(struct nodes *nodes, struct error *error);
/* Reads the file, and does both. */
bool nodes_load(const char *path, struct nodes *nodes, struct error *error);
/* Returns as getaddrinfo() does. */
int node_resolve(const struct node *node, struct addrinfo **addresses);

static inline bool nodes_trust(const struct nodes *nodes, unsigned int peer)
{
	return nodes->node[nodes->self].trusted && nodes->node[peer].trusted;
}

#endif
