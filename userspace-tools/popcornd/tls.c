// SPDX-License-Identifier: GPL-2.0
/* TLS 1.3 on the shared key, and moving its protection into the kernel. */

#include <errno.h>
#include <linux/tls.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "popcornd/tls.h"

/* These never change, so that any two versions can tell each other which they are. */
#define CIPHER_SUITE "TLS_AES_128_GCM_SHA256"
#define PSK_IDENTITY "popcorn"
#define PSK_LABEL "popcorn psk"

#define KEY_ID_LABEL "popcorn key id"
#define CLIENT_LABEL "EXPERIMENTAL popcorn client"
#define SERVER_LABEL "EXPERIMENTAL popcorn server"

struct tls {
	SSL_CTX *context;
	unsigned char psk[SHA256_DIGEST_LENGTH];
};

static const char *library_error(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_error());

	return reason ? reason : errno ? strerror(errno) : "no reason given";
}

static bool derive(const void *key, size_t size, const char *label,
		   unsigned char out[SHA256_DIGEST_LENGTH])
{
	return HMAC(EVP_sha256(), key, size, (const unsigned char *)label, strlen(label), out,
		    NULL);
}

static SSL_SESSION *psk_session(SSL *ssl)
{
	const struct tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
	const SSL_CIPHER *cipher = sk_SSL_CIPHER_value(SSL_get_ciphers(ssl), 0);
	SSL_SESSION *session = SSL_SESSION_new();

	if (session && SSL_SESSION_set1_master_key(session, tls->psk, sizeof(tls->psk)) &&
	    SSL_SESSION_set_cipher(session, cipher) &&
	    SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
		return session;
	SSL_SESSION_free(session);
	return NULL;
}

static int offer_psk(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *len,
		     SSL_SESSION **session)
{
	*identity = (const unsigned char *)PSK_IDENTITY;
	*len = strlen(PSK_IDENTITY);
	*session = psk_session(ssl);
	return !!*session;
}

static int find_psk(SSL *ssl, const unsigned char *identity, size_t len, SSL_SESSION **session)
{
	bool ours = len == strlen(PSK_IDENTITY) && !memcmp(identity, PSK_IDENTITY, len);

	*session = ours ? psk_session(ssl) : NULL;
	return 1;
}

static bool configure(SSL_CTX *context, struct tls *tls)
{
	SSL_CTX_set_psk_use_session_callback(context, offer_psk);
	SSL_CTX_set_psk_find_session_callback(context, find_psk);
	/* Every byte after the greeting belongs to the module. */
	SSL_CTX_set_read_ahead(context, 0);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_clear_options(context, SSL_OP_ENABLE_MIDDLEBOX_COMPAT | SSL_OP_ALLOW_NO_DHE_KEX);

	return SSL_CTX_set_app_data(context, tls) && SSL_CTX_set_num_tickets(context, 0) &&
	       SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
	       SSL_CTX_set_ciphersuites(context, CIPHER_SUITE) &&
	       SSL_CTX_set1_groups_list(context, "X25519");
}

struct tls *tls_new(const struct key *key, struct error *error)
{
	struct tls *tls = calloc(1, sizeof(*tls));

	/* The system's settings could add tickets, or the library's own kernel TLS. */
	if (tls && OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, NULL)) {
		tls->context = SSL_CTX_new(TLS_method());
		if (tls->context && configure(tls->context, tls) &&
		    derive(key->bytes, key->size, PSK_LABEL, tls->psk))
			return tls;
		SSL_CTX_free(tls->context);
	}
	error_set(error, "cannot set up TLS: %s; check the OpenSSL installation", library_error());
	free(tls);
	return NULL;
}

bool tls_key_id(const struct tls *tls, unsigned char *id, size_t size)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	if (size > sizeof(digest) || !derive(tls->psk, sizeof(tls->psk), KEY_ID_LABEL, digest))
		return false;
	memcpy(id, digest, size);
	return true;
}

static bool failed_on_key(void)
{
	unsigned long code = ERR_peek_error();

	if (ERR_GET_LIB(code) != ERR_LIB_SSL)
		return false;
	/* Which alert a server sends depends on its version of OpenSSL. */
	return ERR_GET_REASON(code) == SSL_R_BINDER_DOES_NOT_VERIFY ||
	       ERR_GET_REASON(code) == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER ||
	       ERR_GET_REASON(code) == SSL_R_TLSV1_ALERT_DECRYPT_ERROR;
}

static bool authenticate(SSL *ssl, bool client)
{
	/* With no certificate trusted, a server that ignores the key cannot pass. */
	if (client)
		SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
	/* To the library, a handshake on a shared key is a resumed session. */
	return (client ? SSL_connect(ssl) : SSL_accept(ssl)) == 1 && SSL_session_reused(ssl);
}

enum tls_result tls_handshake(const struct tls *tls, int fd, bool client, SSL **ssl,
			      struct error *error)
{
	errno = 0;
	ERR_clear_error();
	*ssl = SSL_new(tls->context);
	if (*ssl && SSL_set_fd(*ssl, fd) && authenticate(*ssl, client))
		return TLS_OK;

	if (failed_on_key()) {
		error_set(error, "wrong key; give both nodes the same key file, and restart popcornd");
		return TLS_WRONG_KEY;
	}
	error_set(error, "the TLS handshake failed (%s); check that popcornd is what listens there",
		  library_error());
	return TLS_FAILED;
}

static int add_tls_layer(int fd)
{
	return setsockopt(fd, IPPROTO_TCP, TCP_ULP, "tls", sizeof("tls"));
}

bool tls_kernel_is_able(struct error *error)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool missing = fd >= 0 && add_tls_layer(fd) && errno == ENOENT;

	if (fd >= 0)
		close(fd);
	if (missing)
		return fail(error, "this kernel cannot encrypt a link; load its tls module (CONFIG_TLS)");
	return true;
}

/*
 * The kernel gets keys of its own from the session's exporter (RFC 8446, 7.5),
 * so its records count from zero and can share no nonce with the library's.
 */
static bool install_key(SSL *ssl, int direction, const char *label)
{
	struct tls12_crypto_info_aes_gcm_128 info = {
		.info = { .version = TLS_1_3_VERSION, .cipher_type = TLS_CIPHER_AES_GCM_128 },
	};
	unsigned char secret[sizeof(info.key) + sizeof(info.salt) + sizeof(info.iv)];
	bool ok;

	if (SSL_export_keying_material(ssl, secret, sizeof(secret), label, strlen(label), NULL, 0,
				       0) != 1)
		return false;
	memcpy(info.key, secret, sizeof(info.key));
	memcpy(info.salt, secret + sizeof(info.key), sizeof(info.salt));
	memcpy(info.iv, secret + sizeof(info.key) + sizeof(info.salt), sizeof(info.iv));
	ok = !setsockopt(SSL_get_fd(ssl), SOL_TLS, direction, &info, sizeof(info));
	explicit_bzero(secret, sizeof(secret));
	explicit_bzero(&info, sizeof(info));
	return ok;
}

bool tls_move_to_kernel(SSL *ssl, struct error *error)
{
	bool server = SSL_is_server(ssl);

	if (add_tls_layer(SSL_get_fd(ssl)) ||
	    !install_key(ssl, TLS_TX, server ? SERVER_LABEL : CLIENT_LABEL) ||
	    !install_key(ssl, TLS_RX, server ? CLIENT_LABEL : SERVER_LABEL))
		return fail(error, "kernel TLS did not start (%s); check that this kernel has AES-GCM",
			    library_error());
	return true;
}
