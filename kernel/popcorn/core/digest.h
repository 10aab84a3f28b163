/* SPDX-License-Identifier: GPL-2.0 */
/* The digest that stands for a payload; see digest.c. */
#ifndef _POPCORN_CORE_DIGEST_H
#define _POPCORN_CORE_DIGEST_H

#include <crypto/poly1305.h>
#include <linux/siphash.h>
#include <linux/string.h>

struct crypto_shash;

struct digest {
	u8 bytes[POLY1305_DIGEST_SIZE];
};

bool digest_is_available(void);
struct crypto_shash *digest_key_new(const siphash_key_t *seed);
void digest_key_free(struct crypto_shash *hash);
struct digest digest_of(struct crypto_shash *hash, const void *data, size_t len);

static inline bool digest_matches(struct crypto_shash *hash, const void *data, size_t len,
				  const struct digest *expected)
{
	struct digest digest = digest_of(hash, data, len);

	return !memcmp(&digest, expected, sizeof(digest));
}

#endif /* _POPCORN_CORE_DIGEST_H */
