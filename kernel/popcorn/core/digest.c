// SPDX-License-Identifier: GPL-2.0
/*
 * NHPoly1305, the universal hash of Adiantum. For two payloads of one length, up to the 256 MiB of
 * the longest write, a random key gives the same digest with a chance of under 2^-80. That holds
 * while key and digests stay secret, and neither leaves the kernels. Lengths are compared apart.
 */

#include <crypto/hash.h>
#include <crypto/nhpoly1305.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/digest.h"

#define ALGORITHM	"nhpoly1305"
#define STEP		SZ_256K

/* This loads its modules, which a link's receiver could not wait for. */
bool digest_is_available(void)
{
	if (crypto_has_shash(ALGORITHM, 0, 0))
		return true;
	pr_err("the kernel lacks " ALGORITHM ", which CONFIG_CRYPTO_ADIANTUM brings\n");
	return false;
}

static int set_key(struct crypto_shash *hash, const siphash_key_t *seed)
{
	u64 *key = kmalloc(NHPOLY1305_KEY_SIZE, GFP_KERNEL);
	int err;

	if (!key)
		return -ENOMEM;
	for (u32 i = 0; i < NHPOLY1305_KEY_SIZE / sizeof(*key); i++)
		key[i] = siphash_1u32(i, seed);
	err = crypto_shash_setkey(hash, (const u8 *)key, NHPOLY1305_KEY_SIZE);
	kfree_sensitive(key);
	return err;
}

/* Returns an ERR_PTR() on failure. */
struct crypto_shash *digest_key_new(const siphash_key_t *seed)
{
	struct crypto_shash *hash = crypto_alloc_shash(ALGORITHM, 0, 0);
	int err = PTR_ERR_OR_ZERO(hash) ?: set_key(hash, seed);

	if (!err)
		return hash;
	crypto_free_shash(hash);
	return ERR_PTR(err);
}

/* @hash may be an ERR_PTR(). */
void digest_key_free(struct crypto_shash *hash)
{
	crypto_free_shash(hash);
}

/* With a key, none of these steps can fail. */
struct digest digest_of(struct crypto_shash *hash, const void *data, size_t len)
{
	SHASH_DESC_ON_STACK(desc, hash);
	struct digest digest;

	desc->tfm = hash;
	crypto_shash_init(desc);
	for (; len > STEP; data += STEP, len -= STEP) {
		crypto_shash_update(desc, data, STEP);
		cond_resched();
	}
	crypto_shash_finup(desc, data, len, digest.bytes);
	return digest;
}
