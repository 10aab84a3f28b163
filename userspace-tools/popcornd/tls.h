/* SPDX-License-Identifier: GPL-2.0 */
/* TLS 1.3 on the shared key, and moving its protection into the kernel. */
#ifndef POPCORND_TLS_H
#define POPCORND_TLS_H

#include <openssl/ssl.h>

#include "common/key.h"

struct tls;

enum tls_result {
	TLS_OK,
	TLS_WRONG_KEY,
	TLS_FAILED,
};

struct tls *tls_new(const struct key *key, struct error *error);
/* A value that changes with the key and does not reveal it. */
bool tls_key_id(const struct tls *tls, unsigned char *id, size_t size);

/* Blocks. On success the peer has proved that it has the key. The caller frees *ssl. */
enum tls_result tls_handshake(const struct tls *tls, int fd, bool client, SSL **ssl,
			      struct error *error);

bool tls_kernel_is_able(struct error *error);
/* From here on the socket itself encrypts, and ssl must not be used on it. */
bool tls_move_to_kernel(SSL *ssl, struct error *error);

#endif
