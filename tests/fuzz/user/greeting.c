// SPDX-License-Identifier: GPL-2.0
/*
 * popcornd's part of the handshake, with the input in OpenSSL's place. Only a listed
 * peer is accepted, and a link is unencrypted only if this node's own list allows it.
 * Only the link that this node has can be resumed.
 *
 * The input's first byte picks the role, this node and the node that was called.
 */

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "popcornd/greeting.h"

#define NODES 4

struct ssl_st {
	const uint8_t *data;
	size_t left;
	bool is_server;
};

int SSL_is_server(const SSL *ssl)
{
	return ssl->is_server;
}

int SSL_has_pending(const SSL *ssl)
{
	return ssl->left > 0;
}

int SSL_read(SSL *ssl, void *buffer, int size)
{
	size_t len = ssl->left < (size_t)size ? ssl->left : (size_t)size;

	memcpy(buffer, ssl->data, len);
	ssl->data += len;
	ssl->left -= len;
	return (int)len;
}

int SSL_write(SSL *ssl, const void *buffer, int size)
{
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Lines past the count say "trusted", so that to consult one shows. */
	static struct nodes nodes = {
		.count = NODES,
		.node = { [0 ... 1].trusted = true, [NODES ... POPCORN_MAX_NODES - 1].trusted = true },
	};
	static const struct popcorn_links links = {
		.nodes = { [0 ... 2] = { .id = 1, .need = POPCORN_LINK_RESUME } },
	};
	struct greeted_peer peer = {};
	struct error error = {};
	unsigned int called;
	SSL ssl;

	if (!size)
		return 0;
	ssl = (SSL){ data + 1, size - 1, data[0] & 1 };
	nodes.self = data[0] / 2 % NODES;
	called = (nodes.self + 1 + data[0] / 8 % (NODES - 1)) % NODES;
	peer.node = called;
	if (!greeting_exchange(&ssl, &nodes, &links, &peer, &error)) {
		assert(strchr(error.text, ';'));
		return 0;
	}
	assert(peer.node < NODES && peer.node != nodes.self && (ssl.is_server || peer.node == called));
	assert(peer.isa == POPCORN_ISA_AARCH64 || peer.isa == POPCORN_ISA_X86_64);
	assert(peer.encrypt || (nodes.self <= 1 && peer.node <= 1));
	assert(peer.purpose <= POPCORN_LINK_FINE);
	if (peer.purpose == POPCORN_LINK_RESUME || peer.purpose == POPCORN_LINK_RENEW)
		assert(peer.link && peer.link == links.nodes[peer.node].id);
	return 0;
}
