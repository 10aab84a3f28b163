/* SPDX-License-Identifier: GPL-2.0 */
/* Paths that name an ISA, such as /usr/lib/x86_64-linux-gnu. */
#ifndef _POPCORN_MVX_TRIPLET_H
#define _POPCORN_MVX_TRIPLET_H

#include <linux/types.h>

bool mvx_same_but_for_isa(const char *a, size_t a_len, const char *b, size_t b_len);
int mvx_path_for_this_isa(char *to, size_t size, const char *path);

#endif /* _POPCORN_MVX_TRIPLET_H */
