// SPDX-License-Identifier: GPL-2.0
/* Comparing a follower's call with the leader's record of its own. */

#include "mvx/follower/compare.h"
#include "mvx/tolerate/rules.h"
#include "mvx/tolerate/tempname.h"
#include "mvx/tolerate/triplet.h"

static bool field_differs(struct mvx_thread *thread, const struct mvx_point *point,
			  const struct sc_field *ours, const struct sc_field *theirs,
			  struct mvx_difference *difference)
{
	size_t offset;
	bool paired;

	*difference = (struct mvx_difference){ .field = ours, .offset = -1 };
	if (ours->arg != theirs->arg || ours->kind != theirs->kind ||
	    ours->cookie != theirs->cookie)
		return true;

	if (ours->cookie)
		return !theirs->len && lower_32_bits(ours->value) != lower_32_bits(theirs->value);
	if (theirs->bulk)
		return ours->value != theirs->value || ours->len != theirs->len ||
		       !mvx_is_digested(ours) ||
		       !digest_matches(thread->session->hash, ours->data, ours->len, theirs->data);

	if (ours->len == theirs->len &&
	    (!ours->len || !memcmp(ours->data, theirs->data, ours->len)))
		return ours->value != theirs->value;

	offset = mvx_first_difference(ours->data, ours->len, theirs->data, theirs->len);
	difference->offset = offset;
	if (ours->kind != SC_PATH || ours->value != theirs->value)
		return true;
	if (mvx_same_but_for_isa(ours->data, ours->len, theirs->data, theirs->len))
		return !mvx_use_rule(thread->session, POPCORN_RULE_TRIPLET);
	paired = mvx_pair_names(thread, point, ours, theirs);
	if (!mvx_adopt_name(&thread->call, point, ours, theirs, offset) && !paired)
		return true;
	return !mvx_use_rule(thread->session, POPCORN_RULE_TEMP_NAMES);
}

/* Returns whether they differ, and if so fills in @difference. */
bool mvx_compare(struct mvx_thread *thread, const struct mvx_point *ours,
		 const struct mvx_point *theirs, struct mvx_difference *difference)
{
	int i;

	if (ours->id == theirs->id) {
		for (i = 0; i < min(ours->nr_fields, theirs->nr_fields); i++)
			if (field_differs(thread, ours, &ours->fields[i], &theirs->fields[i],
					  difference))
				return true;
		if (ours->nr_fields == theirs->nr_fields)
			return false;
	}
	*difference = (struct mvx_difference){ .offset = -1 };
	return true;
}
