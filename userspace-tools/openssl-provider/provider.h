/* SPDX-License-Identifier: MIT */
#ifndef POPCORN_OPENSSL_PROVIDER_H
#define POPCORN_OPENSSL_PROVIDER_H

#include <openssl/core.h>

#define PROVIDER_NAME	"popcorn"
#define GENERATOR_NAME	"GETRANDOM"

OSSL_provider_init_fn provider_init;

#endif /* POPCORN_OPENSSL_PROVIDER_H */
