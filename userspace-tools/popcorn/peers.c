// SPDX-License-Identifier: GPL-2.0
/* Reading /proc/popcorn_peers, and the counts of the links. */

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/device.h"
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

static bool read_resumes(struct peers *peers, struct error *error)
{
	struct popcorn_links links;
	struct popcorn_info info;
	int device = device_open(&info, error);
	bool ok;

	if (device < 0)
		return false;
	/* Until the reboot after an upgrade, the module may be one that does not count. */
	memset(&links, 0, sizeof(links));
	ok = info.protocol != POPCORN_PROTOCOL_VERSION ||
	     !ioctl(device, POPCORN_IOC_GET_LINKS, &links) ||
	     fail(error, "cannot ask the module for its links: %m; try again");
	close(device);

	peers->resumes = 0;
	for (unsigned int node = 0; node < POPCORN_MAX_NODES; node++) {
		peers->peer[node].resumes = links.nodes[node].resumes;
		peers->resumes += links.nodes[node].resumes;
	}
	return ok;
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
	return read_resumes(peers, error);
}
