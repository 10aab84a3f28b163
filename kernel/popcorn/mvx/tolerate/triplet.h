/* SPDX-License-Identifier: GPL-2.0 */
/* Paths that name an ISA, such as /usr/lib/x86_64-linux-gnu. */
#ifndef _POPCORN_MVX_TOLERATE_TRIPLET_H
#define _POPCORN_MVX_TOLERATE_TRIPLET_H

#include <linux/types.h>

#define MVX_AARCH64_TRIPLET	"aarch64-linux-gnu"
#define MVX_X86_64_TRIPLET	"x86_64-linux-gnu"
#ifdef CONFIG_ARM64
#define MVX_THIS_TRIPLET	MVX_AARCH64_TRIPLET
#else
#define MVX_THIS_TRIPLET	MVX_X86_64_TRIPLET
#endif

bool mvx_has_foreign_tag(const char *name);
bool mvx_same_but_for_isa(const char *a, size_t a_len, const char *b, size_t b_len);
int mvx_path_for_this_isa(char *to, size_t size, const char *path);

#endif /* _POPCORN_MVX_TOLERATE_TRIPLET_H */
