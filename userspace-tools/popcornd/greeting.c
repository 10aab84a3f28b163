// SPDX-License-Identifier: GPL-2.0
/* The one message that each popcornd sends inside TLS: who it is, and what it speaks. */

#include <arpa/inet.h>
#include <endian.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "common/device.h"
#include "popcornd/greeting.h"

#define GREETING_MAGIC "popcorn"
#define QUESTION_MAGIC "popcask"
#define GREETING_SIZE 64
#define SAME_FILE "give every node the same nodes file, and restart popcornd"

/* Big-endian. The size, the magic and the place of the version are the same in every version. */
struct greeting {
	char magic[sizeof(GREETING_MAGIC)];
	uint32_t version;
	uint32_t from;
	uint32_t to;
	uint32_t isa;
	uint32_t page_size;
	uint32_t trusted;
	uint64_t link;		/* the id of the sender's link to the receiver, or 0 */
	uint64_t new_link;	/* from the caller: the id to use, unless both have the same */
	uint32_t need;		/* of that link */
	uint8_t reserved[12];
};

_Static_assert(sizeof(struct greeting) == GREETING_SIZE, "the size is part of the protocol");

static bool is_peer(const struct nodes *nodes, unsigned int node)
{
	return node < nodes->count && node != nodes->self;
}

static const char *magic_for(const struct greeted_peer *peer)
{
	return peer->question ? QUESTION_MAGIC : GREETING_MAGIC;
}

static bool send_greeting(SSL *ssl, const struct nodes *nodes, const struct popcorn_links *links,
			  const struct greeted_peer *peer)
{
	unsigned int to = peer->node;
	struct popcorn_link_state link = is_peer(nodes, to) ? links->nodes[to] :
							      (struct popcorn_link_state){};
	struct greeting greeting = {
		.version = htonl(POPCORN_PROTOCOL_VERSION),
		.from = htonl(nodes->self),
		.to = htonl(is_peer(nodes, to) ? to : UINT32_MAX),
		.isa = htonl(THIS_ISA),
		.page_size = htonl(getpagesize()),
		.trusted = htonl(is_peer(nodes, to) && nodes_trust(nodes, to)),
		.link = htobe64(link.id),
		.new_link = htobe64(peer->link),
		.need = htonl(link.need),
	};

	memcpy(greeting.magic, magic_for(peer), sizeof(greeting.magic));
	return SSL_write(ssl, &greeting, sizeof(greeting)) == sizeof(greeting);
}

/* A greeting is one whole record. */
static bool receive_greeting(SSL *ssl, struct greeting *greeting, struct greeted_peer *peer)
{
	if (SSL_read(ssl, greeting, sizeof(*greeting)) != sizeof(*greeting) || SSL_has_pending(ssl))
		return false;
	if (SSL_is_server(ssl)) {
		peer->node = ntohl(greeting->from);
		peer->question = !memcmp(greeting->magic, QUESTION_MAGIC, sizeof(greeting->magic));
	}
	return !memcmp(greeting->magic, magic_for(peer), sizeof(greeting->magic));
}

static bool check_greeting(const struct greeting *greeting, const struct nodes *nodes,
			   unsigned int node, struct error *error)
{
	if (ntohl(greeting->version) != POPCORN_PROTOCOL_VERSION)
		return fail(error, "version mismatch: it speaks protocol %u and this node protocol %u; install the same release on both",
			    ntohl(greeting->version), POPCORN_PROTOCOL_VERSION);
	if (ntohl(greeting->from) != node || !is_peer(nodes, node))
		return fail(error, "it takes itself for node %u; " SAME_FILE, ntohl(greeting->from));
	if (ntohl(greeting->to) != nodes->self)
		return fail(error, "it does not know this node as node %u; " SAME_FILE, nodes->self);
	if (ntohl(greeting->page_size) != (uint32_t)getpagesize())
		return fail(error, "it has pages of %u bytes and this node of %d; boot kernels with the same page size",
			    ntohl(greeting->page_size), getpagesize());
	if (ntohl(greeting->isa) != POPCORN_ISA_AARCH64 &&
	    ntohl(greeting->isa) != POPCORN_ISA_X86_64)
		return fail(error, "its ISA (%u) is unknown; install the same release on both",
			    ntohl(greeting->isa));
	return true;
}

/* Only the call of the lower id carries a link, and its node says what for. */
static void find_purpose(bool called, const struct greeting *greeting, const struct nodes *nodes,
			 const struct popcorn_link_state *ours, struct greeted_peer *peer)
{
	uint32_t need = called ? ours->need : ntohl(greeting->need);

	if (called != (nodes->self < peer->node)) {
		peer->purpose = POPCORN_LINK_FINE;
	} else if (ours->id && ours->id == be64toh(greeting->link)) {
		peer->purpose = need == POPCORN_LINK_RESUME || need == POPCORN_LINK_RENEW ?
					need : POPCORN_LINK_FINE;
		peer->link = ours->id;
	} else {
		peer->purpose = POPCORN_LINK_NEW;
		peer->link = called ? peer->link : be64toh(greeting->new_link);
	}
}

bool greeting_exchange(SSL *ssl, const struct nodes *nodes, const struct popcorn_links *links,
		       struct greeted_peer *peer, struct error *error)
{
	struct greeting greeting;
	bool ok;

	/* A server answers even a greeting that it will refuse, so that the client learns why. */
	if (SSL_is_server(ssl))
		ok = receive_greeting(ssl, &greeting, peer) && send_greeting(ssl, nodes, links, peer);
	else
		ok = send_greeting(ssl, nodes, links, peer) && receive_greeting(ssl, &greeting, peer);
	if (!ok)
		return fail(error, "it has the key, but sent no valid greeting; see its popcornd's log");
	if (!check_greeting(&greeting, nodes, peer->node, error))
		return false;

	peer->isa = ntohl(greeting.isa);
	peer->encrypt = !nodes_trust(nodes, peer->node) || ntohl(greeting.trusted) != 1;
	find_purpose(!SSL_is_server(ssl), &greeting, nodes, &links->nodes[peer->node], peer);
	return true;
}
