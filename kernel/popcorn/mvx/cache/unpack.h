/* SPDX-License-Identifier: GPL-2.0 */
/* The follower's end of a link's cache; see pack.c. */
#ifndef _POPCORN_MVX_CACHE_UNPACK_H
#define _POPCORN_MVX_CACHE_UNPACK_H

#include "mvx/cache/table.h"
#include "mvx/wire.h"

extern struct mvx_caches mvx_received_pieces;

long mvx_unpack(struct mvx_cache *cache, const struct mvx_msg *msg, size_t len);
int mvx_receive_forget(struct link *link, const struct mvx_msg *msg, size_t len);

#endif /* _POPCORN_MVX_CACHE_UNPACK_H */
