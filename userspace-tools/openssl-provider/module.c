// SPDX-License-Identifier: MIT
/*
 * The configuration module that openssl.cnf names. It applies the settings that
 * the program would have had, and then selects the provider's generator.
 *
 * A configuration file alone could not do this: it cannot add to a section whose
 * name it does not know, and activating a provider there turns the default one off.
 */

#include <dlfcn.h>
#include <stdbool.h>

#include <openssl/conf.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/rand.h>

#include "openssl-provider/provider.h"

/* Where openssl.cnf keeps the "openssl_conf" that it replaces. */
#define ORIGINAL_SECTION "popcorn_original_conf"

/* OpenSSL looks for this name, which its headers give to another function. */
__attribute__((visibility("default"))) conf_init_func start_module __asm__("OPENSSL_init");

/* Also for preload.so, where a program reads no configuration of ours. */
__attribute__((visibility("default"))) bool popcorn_select_generator(OSSL_LIB_CTX *library);

/* A program with an OpenSSL of its own would hand us another library's structures. */
static bool is_in_our_libcrypto(const void *address)
{
	Dl_info theirs, ours;

	return dladdr(address, &theirs) && dladdr(OpenSSL_version(OPENSSL_VERSION), &ours) &&
	       theirs.dli_fbase == ours.dli_fbase;
}

bool popcorn_select_generator(OSSL_LIB_CTX *library)
{
	EVP_RAND_CTX *primary;
	bool selected;

	if (!OSSL_PROVIDER_add_builtin(library, PROVIDER_NAME, provider_init) ||
	    !OSSL_PROVIDER_try_load(library, PROVIDER_NAME, 1))
		return false;

	ERR_set_mark();
	selected = RAND_set_DRBG_type(library, GENERATOR_NAME, "provider=" PROVIDER_NAME ",-fips",
				      NULL, NULL);
	ERR_pop_to_mark();
	if (selected)
		return true;

	/* Some programs load their configuration again once the generator is in use. */
	primary = RAND_get0_primary(library);
	return primary && EVP_RAND_is_a(EVP_RAND_CTX_get0_rand(primary), GENERATOR_NAME);
}

int start_module(CONF_IMODULE *module, const CONF *conf)
{
	int applied;

	if (!is_in_our_libcrypto(__builtin_return_address(0)))
		return 0;
	applied = CONF_modules_load(conf, ORIGINAL_SECTION, 0);
	return popcorn_select_generator(NCONF_get0_libctx(conf)) && applied > 0;
}
