// SPDX-License-Identifier: GPL-2.0
/* The rules under which a follower takes one of the leader's fields for its own. */

#include "mvx/follower/adopt.h"
#include "mvx/tolerate/own_file.h"
#include "mvx/tolerate/rules.h"
#include "mvx/tolerate/size.h"

/* The rule that lets @difference through, if it is on and @record has no other; or -1. */
int mvx_rule_to_adopt(struct mvx_thread *thread, const struct mvx_point *ours,
		      const struct mvx_record *record, const struct mvx_difference *difference)
{
	const struct sc_field *field = difference->field;
	struct sc_field fields[SC_MAX_FIELDS], *other;
	struct mvx_point theirs = mvx_read_point(record, fields);
	struct mvx_difference next;
	int rule;

	if (!field || ours->fields != thread->call.fields)
		return -1;

	other = &fields[field - ours->fields];
	if (mvx_adopt_size(&thread->call, field, other, record->flags & MVX_OF_MEMORY))
		rule = POPCORN_RULE_SIZES;
	else if ((record->flags & MVX_OWN_FILE) && mvx_adopt_payload(field, other))
		rule = POPCORN_RULE_OWN_FILES;
	else
		return -1;
	return mvx_compare(thread, ours, &theirs, &next) ? -1 : rule;
}

/* Returns whether a rule has let @difference through. */
bool mvx_adopt_field(struct mvx_thread *thread, const struct mvx_point *ours,
		     const struct mvx_record *record, const struct mvx_difference *difference)
{
	int rule = mvx_rule_to_adopt(thread, ours, record, difference);

	return rule >= 0 && mvx_use_rule(thread->session, rule);
}
