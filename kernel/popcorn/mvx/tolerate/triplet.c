// SPDX-License-Identifier: GPL-2.0
/* Recognising and replacing the multiarch triplet in a path. */

#include <linux/errno.h>
#include <linux/string.h>

#include "link/link.h"
#include "mvx/tolerate/triplet.h"

static const char *const triplets[LINK_NR_ISAS] = {
	[LINK_ISA_AARCH64] = MVX_AARCH64_TRIPLET,
	[LINK_ISA_X86_64] = MVX_X86_64_TRIPLET,
};

/* The length of the triplet that @text starts with, or 0. */
static size_t triplet_at(const char *text, size_t len)
{
	size_t n;
	int isa;

	for (isa = 0; isa < LINK_NR_ISAS; isa++) {
		n = strlen(triplets[isa]);
		if (len >= n && !memcmp(text, triplets[isa], n))
			return n;
	}
	return 0;
}

/* Whether another ISA's triplet comes between a file's name and its extension. */
bool mvx_has_foreign_tag(const char *name)
{
	size_t at, n, len = strlen(name);

	for (at = 1; at < len; at++) {
		n = triplet_at(name + at, len - at);
		if (n && name[at + n] == '.' && !strstarts(name + at, MVX_THIS_TRIPLET))
			return true;
	}
	return false;
}

bool mvx_same_but_for_isa(const char *a, size_t a_len, const char *b, size_t b_len)
{
	size_t i = 0, j = 0, m, n;

	while (i < a_len && j < b_len) {
		if (a[i] == b[j]) {
			i++;
			j++;
			continue;
		}
		m = triplet_at(a + i, a_len - i);
		n = triplet_at(b + j, b_len - j);
		if (!m || !n)
			return false;
		i += m;
		j += n;
	}
	return i == a_len && j == b_len;
}

/* Returns the length of the result, or -ENAMETOOLONG. */
int mvx_path_for_this_isa(char *to, size_t size, const char *path)
{
	const char *ours = triplets[LINK_THIS_ISA];
	size_t len = strlen(path), at = 0, skip, add;

	while (len) {
		skip = triplet_at(path, len);
		add = skip ? strlen(ours) : 1;
		if (at + add >= size)
			return -ENAMETOOLONG;
		memcpy(to + at, skip ? ours : path, add);
		at += add;
		path += skip ?: 1;
		len -= skip ?: 1;
	}
	to[at] = '\0';
	return at;
}
