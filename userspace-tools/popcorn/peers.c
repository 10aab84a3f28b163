// SPDX-License-Identifier: GPL-2.0
/* Reading /proc/popcorn_peers. */

#include <string.h>

#include "common/text.h"
#include "popcorn/peers.h"

#define PEERS_PATH "/proc/popcorn_peers"

/* A line is the mark of this node or a space, then the id, address, state and details. */
static bool parse_line(char *line, struct peer *peer)
{
	const char *security;
	char *rest;

	*peer = (struct peer){ .self = line[0] == '*' };
	if (!strtok_r(line + 1, " ", &rest))
		return false;
	peer->address = strtok_r(NULL, " ", &rest);
	peer->state = strtok_r(NULL, " ", &rest);
	if (!peer->state)
		return false;

	peer->online = !strcmp(peer->state, "online");
	if (!peer->self && !peer->online) {
		peer->reason = rest;
		return true;
	}
	peer->isa = strtok_r(NULL, " ", &rest);
	security = strtok_r(NULL, " ", &rest);
	peer->encrypted = security && !strcmp(security, "encrypted");
	return peer->isa;
}

bool peers_read(struct peers *peers, struct error *error)
{
	char *line, *rest;

	peers->count = 0;
	if (text_read_file(PEERS_PATH, peers->text, sizeof(peers->text)) < 0)
		return fail(error, "cannot read %s: %m; mount the whole of /proc", PEERS_PATH);

	for (line = strtok_r(peers->text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		if (peers->count == POPCORN_MAX_NODES ||
		    !parse_line(line, &peers->peer[peers->count]))
			return fail(error, "%s has an unknown format; install popcorn and the module from one release",
				    PEERS_PATH);
		peers->count++;
	}
	return true;
}
