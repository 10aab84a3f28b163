// SPDX-License-Identifier: GPL-2.0
/* The nodes file. It is refused with a reason, or gives a list that reads back as itself. */

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/nodes.h"

static void require_round_trip(const struct nodes *nodes)
{
	static char text[POPCORN_MAX_NODES * (POPCORN_ADDRESS_SIZE + sizeof(" trusted\n"))];
	static struct nodes again;
	struct error error;
	size_t len = 0;
	bool parsed;

	assert(nodes->count && nodes->count <= POPCORN_MAX_NODES);
	for (unsigned int i = 0; i < nodes->count; i++)
		len += sprintf(text + len, "%s%s\n", nodes->node[i].address,
			       nodes->node[i].trusted ? " trusted" : "");
	parsed = nodes_parse("again", text, len, &again, &error);
	assert(parsed && again.count == nodes->count);
	for (unsigned int i = 0; i < nodes->count; i++) {
		const struct node *a = &nodes->node[i], *b = &again.node[i];

		assert(a->port && a->port <= UINT16_MAX);
		assert(!strcmp(a->host, b->host) && a->port == b->port && a->trusted == b->trusted);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = memcpy(calloc(size + 1, 1), data, size);
	static struct nodes nodes;
	struct error error;

	if (nodes_parse("nodes", text, size, &nodes, &error))
		require_round_trip(&nodes);
	else
		assert(!strncmp(error.text, "nodes", 5) && strchr(error.text, ';'));
	free(text);
	return 0;
}
