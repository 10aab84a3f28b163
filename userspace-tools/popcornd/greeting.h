/* SPDX-License-Identifier: GPL-2.0 */
/* The one message that each popcornd sends inside TLS: who it is, and what it speaks. */
#ifndef POPCORND_GREETING_H
#define POPCORND_GREETING_H

#include <linux/popcorn.h>
#include <openssl/ssl.h>

#include "common/nodes.h"

struct greeted_peer {
	unsigned int node;
	unsigned int isa;
	bool encrypt;
	bool question;	/* the call is not for a link: see "question.h" */
	unsigned int purpose;	/* a POPCORN_LINK_*; POPCORN_LINK_FINE for a mere knock */
	uint64_t link;		/* the id of the link that the connection is for */
};

/*
 * Both nodes reach the same verdict. The client sets peer->node, to the node
 * that it called, and peer->question beforehand; and peer->link, to a fresh id.
 */
bool greeting_exchange(SSL *ssl, const struct nodes *nodes, const struct popcorn_links *links,
		       struct greeted_peer *peer, struct error *error);

#endif
