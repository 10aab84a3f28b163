// SPDX-License-Identifier: GPL-2.0
/* What the nodes file means on this machine: where each node is, and which one this is. */

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>

#include "common/nodes.h"
#include "common/text.h"

int node_resolve(const struct node *node, struct addrinfo **addresses)
{
	const struct addrinfo hints = {
		.ai_socktype = SOCK_STREAM,
		.ai_flags = AI_NUMERICSERV | (node->is_name ? 0 : AI_NUMERICHOST),
	};
	char port[sizeof("65535")];

	snprintf(port, sizeof(port), "%u", node->port);
	return getaddrinfo(node->host, port, &hints, addresses);
}

static in_addr_t ipv4_of(const struct sockaddr *address)
{
	return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
}

static bool same_host(const struct sockaddr *a, const struct sockaddr *b)
{
	if (a->sa_family != b->sa_family)
		return false;
	if (a->sa_family == AF_INET)
		return ipv4_of(a) == ipv4_of(b);
	return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)a)->sin6_addr,
				  &((const struct sockaddr_in6 *)b)->sin6_addr);
}

static bool is_local(const struct addrinfo *addresses, const struct ifaddrs *interfaces)
{
	for (const struct addrinfo *a = addresses; a; a = a->ai_next) {
		/* Debian gives a machine's own name the address 127.0.1.1. */
		if (a->ai_family == AF_INET &&
		    ipv4_of(a->ai_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
			return true;
		for (const struct ifaddrs *i = interfaces; i; i = i->ifa_next)
			if (i->ifa_addr && same_host(a->ai_addr, i->ifa_addr))
				return true;
	}
	return false;
}

static bool overlap(const struct addrinfo *these, const struct addrinfo *those)
{
	for (const struct addrinfo *a = these; a; a = a->ai_next)
		for (const struct addrinfo *b = those; b; b = b->ai_next)
			if (same_host(a->ai_addr, b->ai_addr))
				return true;
	return false;
}

static bool resolve_all(const struct nodes *nodes, struct addrinfo **addresses, struct error *error)
{
	for (unsigned int i = 0; i < nodes->count; i++) {
		const struct node *node = &nodes->node[i];
		int err = node_resolve(node, &addresses[i]);

		if (err)
			return fail(error, "%s: line %u: cannot find the address of \"%s\": %s; correct the name, or write the address",
				    nodes->path, node->line, node->host, gai_strerror(err));
		for (unsigned int j = 0; j < i; j++)
			if (node->port == nodes->node[j].port &&
			    overlap(addresses[i], addresses[j]))
				return fail(error, "%s: line %u: %s is a duplicate of line %u; list each node once",
					    nodes->path, node->line, node->address,
					    nodes->node[j].line);
	}
	return true;
}

static bool find_self(struct nodes *nodes, struct addrinfo **addresses,
		      const struct ifaddrs *interfaces, struct error *error)
{
	const struct node *self = NULL;

	for (unsigned int i = 0; i < nodes->count; i++) {
		if (!is_local(addresses[i], interfaces))
			continue;
		if (self)
			return fail(error, "%s: line %u: %s is this node, and so is line %u; list each node once",
				    nodes->path, nodes->node[i].line, nodes->node[i].address,
				    self->line);
		self = &nodes->node[i];
		nodes->self = i;
	}
	if (!self)
		return fail(error, "%s: this node is not listed: no address from line %u to line %u is its own; add one that \"ip address\" shows",
			    nodes->path, nodes->node[0].line, nodes->node[nodes->count - 1].line);
	return true;
}

bool nodes_locate(struct nodes *nodes, struct error *error)
{
	struct addrinfo *addresses[POPCORN_MAX_NODES] = {};
	struct ifaddrs *interfaces;
	bool ok;

	if (getifaddrs(&interfaces))
		return fail(error, "cannot list this node's addresses: %m; allow netlink sockets");
	ok = resolve_all(nodes, addresses, error) && find_self(nodes, addresses, interfaces, error);

	for (unsigned int i = 0; i < nodes->count && addresses[i]; i++)
		freeaddrinfo(addresses[i]);
	freeifaddrs(interfaces);
	return ok;
}

bool nodes_load(const char *path, struct nodes *nodes, struct error *error)
{
	char text[NODES_MAX_FILE_SIZE + 2];
	ssize_t len = text_read_file(path, text, sizeof(text));

	if (len < 0)
		return fail(error, "cannot read %s: %m; it should have each node's address on a line, as \"popcorn pair\" writes it",
			    path);
	if (len > NODES_MAX_FILE_SIZE)
		return fail(error, "%s is longer than %d bytes; it should have just each node's address on a line",
			    path, NODES_MAX_FILE_SIZE);
	return nodes_parse(path, text, len, nodes, error) && nodes_locate(nodes, error);
}
