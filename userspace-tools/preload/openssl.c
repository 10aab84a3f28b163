// SPDX-License-Identifier: MIT
/* Having OpenSSL use our generator, and make the same records on both ISAs. */

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/ssl.h>

#include "preload/preload.h"

#ifndef PKGLIBDIR
#define PKGLIBDIR "/usr/local/lib/popcorn"
#endif

#define LIBCRYPTO	"libcrypto.so.3"
#define LIBSSL		"libssl.so.3"
#define OUR_CONF	PKGLIBDIR "/openssl.cnf"

#define REAL(soname, function)	((__typeof__(function) *)real_in(soname, #function, CALLER))

/* A function that was reached by a jump has another library's code for its caller. */
static void *real_in(const char *soname, const char *name, const void *caller)
{
	void *function = real_function(name, caller);
	void *library = function ? NULL : dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);

	return library ? dlsym(library, name) : function;
}

/* Allocators call this as they start, so it cannot look the real one up. */
static char *trusted_variable(const char *name)
{
	size_t len = strlen(name);

	for (char **entry = getauxval(AT_SECURE) ? NULL : environ; entry && *entry; entry++)
		if (len && !strncmp(*entry, name, len) && (*entry)[len] == '=')
			return *entry + len + 1;
	return NULL;
}

/* libcrypto reads our configuration, which includes the one that it would have read. */
EXPORTED char *secure_getenv(const char *name)
{
	bool ours = !strcmp(name, "OPENSSL_CONF");
	char *original;

	if ((!ours && strcmp(name, "POPCORN_OPENSSL_CONF") != 0) ||
	    !is_in_library(CALLER, LIBCRYPTO))
		return trusted_variable(name);
	original = trusted_variable("OPENSSL_CONF");
	/* Without the file, OpenSSL would silently drop the system's settings. */
	if (ours)
		return access(OUR_CONF, R_OK) ? original : OUR_CONF;
	if (!original || !strcmp(original, OUR_CONF))
		return NULL;
	/* An empty name asks for no configuration. */
	return *original ? original : "/dev/null";
}

static void select_generator(const void *function, OSSL_LIB_CTX *context)
{
	bool (*select)(OSSL_LIB_CTX *context);
	void *provider;

	if (!is_in_library(function, LIBCRYPTO))
		return;
	provider = dlopen(PKGLIBDIR "/openssl-random.so", RTLD_NOW);
	select = provider ? dlsym(provider, "popcorn_select_generator") : NULL;
	if (select)
		select(context);
}

/* A program may ask for no configuration, or for a file of its own. */
EXPORTED int OPENSSL_init_crypto(uint64_t options, const OPENSSL_INIT_SETTINGS *settings)
{
	__typeof__(OPENSSL_init_crypto) *real = REAL(LIBCRYPTO, OPENSSL_init_crypto);

	if (!real || !real(options, settings))
		return 0;
	if ((options & OPENSSL_INIT_NO_LOAD_CONFIG) || settings)
		select_generator(real, NULL);
	return 1;
}

EXPORTED OSSL_LIB_CTX *OSSL_LIB_CTX_new(void)
{
	__typeof__(OSSL_LIB_CTX_new) *real = REAL(LIBCRYPTO, OSSL_LIB_CTX_new);
	OSSL_LIB_CTX *context = real ? real() : NULL;

	if (context)
		select_generator(real, context);
	return context;
}

/*
 * x86-64 alone has ciphers that do CBC and the MAC in one pass. They cut a long write into other
 * records, and draw other numbers. Without them libssl does the two apart, as on ARM64.
 */
EXPORTED EVP_CIPHER *EVP_CIPHER_fetch(OSSL_LIB_CTX *context, const char *name,
				      const char *properties)
{
	__typeof__(EVP_CIPHER_fetch) *real;

	if (name && strcasestr(name, "-CBC-HMAC-") && is_in_library(CALLER, "libssl"))
		return NULL;
	real = REAL(LIBCRYPTO, EVP_CIPHER_fetch);
	return real ? real(context, name, properties) : NULL;
}

/*
 * The name of a context is in each of its tickets, and some servers take its address for it. Such
 * a name only has to be unlike any other, which a random one is too.
 */
EXPORTED int SSL_CTX_set_session_id_context(SSL_CTX *ctx, const unsigned char *sid_ctx,
					    unsigned int sid_ctx_len)
{
	__typeof__(SSL_CTX_set_session_id_context) *real;
	uintptr_t address = (uintptr_t)ctx;
	unsigned char name[sizeof(address)];

	if (sid_ctx_len == sizeof(address) && !memcmp(sid_ctx, &address, sizeof(address))) {
		arc4random_buf(name, sizeof(name));
		sid_ctx = name;
	}
	real = REAL(LIBSSL, SSL_CTX_set_session_id_context);
	return real ? real(ctx, sid_ctx, sid_ctx_len) : 0;
}
