// SPDX-License-Identifier: GPL-2.0
/* Reading /proc/popcorn_peers, and the counts of the links. */

#include <stdlib.h>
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

static bool has_isa(const struct peer *peer, const char *name)
{
	return peer->online && !strcmp(peer->isa, strcmp(name, "arm64") ? name : "aarch64");
}

static bool is_isa(const char *name)
{
	return !strcmp(name, "arm64") || !strcmp(name, "aarch64") || !strcmp(name, "x86-64");
}

/* The module judges an id, since it can also say why that node is offline. */
static bool find_one(const struct peers *peers, const char *name, uint32_t taken, unsigned long *id)
{
	if (text_to_number(name, POPCORN_MAX_NODES - 1, id))
		return true;
	for (*id = 0; *id < peers->count; ++*id)
		if (!strcasecmp(peers->peer[*id].address, name) ||
		    (has_isa(&peers->peer[*id], name) && !(taken & 1U << *id)))
			return true;
	return false;
}

/* An ISA that is named again means its next node. With @unknown, one that is away sets that. */
static bool find_all(const struct peers *peers, const char *list, uint32_t *nodes, bool *unknown,
		     struct error *error)
{
	char *copy = need(strdup(list)), *rest;
	unsigned long id;
	bool ok = true;

	*nodes = 0;
	for (char *name = strtok_r(copy, ",", &rest); ok && name; name = strtok_r(NULL, ",", &rest)) {
		if (find_one(peers, name, *nodes, &id)) {
			ok = !(*nodes & 1U << id) ||
			     fail(error, "--followers names node %lu twice; name each once", id);
			*nodes |= 1U << id;
		} else if (unknown && (is_isa(name) || !peers->count)) {
			/* Until popcornd has run there is no list, and every node is away. */
			*unknown = true;
		} else {
			ok = fail(error, "\"%s\" is not the id or address of a node, or the ISA of a linked one; see \"popcorn status\"",
				  name);
		}
	}
	free(copy);
	return ok;
}

bool peers_find(const char *list, uint32_t *nodes, struct error *error)
{
	struct peers peers;

	*nodes = 0;
	return !*list || (peers_read(&peers, error) && find_all(&peers, list, nodes, NULL, error));
}

bool peers_find_present(const char *list, struct presence *found, struct error *error)
{
	bool has_other_isa = false;
	unsigned int self = 0;
	struct peers peers;
	uint32_t named;

	*found = (struct presence){ .enough = true };
	if (!*list)
		return true;
	if (!peers_read(&peers, error) || !find_all(&peers, list, &named, &found->some_away, error))
		return false;

	for (unsigned int id = 0; id < peers.count; id++)
		self = peers.peer[id].self ? id : self;
	for (unsigned int id = 0; id < peers.count; id++) {
		if (!(named & 1U << id) || !peers.peer[id].online)
			continue;
		found->nodes |= 1U << id;
		has_other_isa |= strcmp(peers.peer[id].isa, peers.peer[self].isa) != 0;
	}
	found->some_away |= found->nodes != named;
	found->enough = has_other_isa || !found->some_away;
	if (!found->enough)
		found->nodes = 1U << self;
	return true;
}
