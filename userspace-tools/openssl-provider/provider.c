// SPDX-License-Identifier: MIT
/*
 * An OpenSSL provider with one algorithm: a random generator that takes every
 * byte from getrandom(). OpenSSL's own mix their address into their state, so
 * two variants that get the same seed still draw different numbers.
 *
 * It keeps no state, so it needs no lock, no reseeding and no care after fork().
 */

#include <errno.h>
#include <sys/random.h>

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>

#include "openssl-provider/provider.h"
#include "openssl-provider/purpose.h"

/* The key size of the kernel's generator, in bits. */
#define STRENGTH	256
/* OpenSSL splits a longer request. */
#define MAX_REQUEST	65536

#define DISPATCH(id, function) { OSSL_FUNC_##id, (void (*)(void))(function) }

static void *new_context(void *provider, void *parent, const OSSL_DISPATCH *parent_calls)
{
	/* NULL would mean failure. */
	static char context;

	return &context;
}

static void do_nothing(void *context)
{
}

static int succeed(void *context)
{
	return 1;
}

static int instantiate(void *context, unsigned int strength, int prediction_resistance,
		       const unsigned char *personal, size_t personal_len,
		       const OSSL_PARAM params[])
{
	return strength <= STRENGTH;
}

/* What a program adds, such as an address or a cycle count, is each variant's own. */
static int reseed(void *context, int prediction_resistance, const unsigned char *entropy,
		  size_t entropy_len, const unsigned char *extra, size_t extra_len)
{
	return 1;
}

static int generate(void *context, unsigned char *out, size_t len, unsigned int strength,
		    int prediction_resistance, const unsigned char *extra, size_t extra_len)
{
	unsigned int flags = flags_for_draw(len);

	if (strength > STRENGTH)
		return 0;
	while (len) {
		ssize_t got = getrandom(out, len, flags);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return 0;
		out += got;
		len -= got;
	}
	return 1;
}

static int set_number(OSSL_PARAM params[], const char *name, unsigned int value)
{
	OSSL_PARAM *param = OSSL_PARAM_locate(params, name);

	return !param || OSSL_PARAM_set_uint(param, value);
}

static int get_context_params(void *context, OSSL_PARAM params[])
{
	return set_number(params, OSSL_RAND_PARAM_STATE, EVP_RAND_STATE_READY) &&
	       set_number(params, OSSL_RAND_PARAM_STRENGTH, STRENGTH) &&
	       set_number(params, OSSL_RAND_PARAM_MAX_REQUEST, MAX_REQUEST);
}

static const OSSL_PARAM *list_context_params(void *context, void *provider)
{
	static const OSSL_PARAM params[] = {
		OSSL_PARAM_int(OSSL_RAND_PARAM_STATE, NULL),
		OSSL_PARAM_uint(OSSL_RAND_PARAM_STRENGTH, NULL),
		OSSL_PARAM_size_t(OSSL_RAND_PARAM_MAX_REQUEST, NULL),
		OSSL_PARAM_END
	};

	return params;
}

static const OSSL_DISPATCH generator_calls[] = {
	DISPATCH(RAND_NEWCTX, new_context),
	DISPATCH(RAND_FREECTX, do_nothing),
	DISPATCH(RAND_INSTANTIATE, instantiate),
	DISPATCH(RAND_UNINSTANTIATE, succeed),
	DISPATCH(RAND_RESEED, reseed),
	DISPATCH(RAND_GENERATE, generate),
	DISPATCH(RAND_ENABLE_LOCKING, succeed),
	DISPATCH(RAND_LOCK, succeed),
	DISPATCH(RAND_UNLOCK, do_nothing),
	DISPATCH(RAND_GET_CTX_PARAMS, get_context_params),
	DISPATCH(RAND_GETTABLE_CTX_PARAMS, list_context_params),
	{ 0, NULL }
};

static const OSSL_ALGORITHM *query(void *provider, int operation, int *no_cache)
{
	static const OSSL_ALGORITHM generators[] = {
		{ GENERATOR_NAME, "provider=" PROVIDER_NAME, generator_calls,
		  "The kernel's random numbers" },
		{ NULL, NULL, NULL, NULL }
	};

	*no_cache = 0;
	return operation == OSSL_OP_RAND ? generators : NULL;
}

static int get_provider_params(void *provider, OSSL_PARAM params[])
{
	OSSL_PARAM *name = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_NAME);

	return (!name || OSSL_PARAM_set_utf8_ptr(name, "Popcorn Shield random provider")) &&
	       set_number(params, OSSL_PROV_PARAM_STATUS, 1);
}

int provider_init(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *core_calls,
		  const OSSL_DISPATCH **calls, void **provider)
{
	static const OSSL_DISPATCH provider_calls[] = {
		DISPATCH(PROVIDER_QUERY_OPERATION, query),
		DISPATCH(PROVIDER_GET_PARAMS, get_provider_params),
		{ 0, NULL }
	};

	*calls = provider_calls;
	*provider = NULL;
	return 1;
}
