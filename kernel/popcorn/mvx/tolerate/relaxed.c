// SPDX-License-Identifier: GPL-2.0
/*
 * The relaxed policy. A write needs no partner, and one that has a partner gets
 * its outcome from it. A read does, since the follower needs the bytes: it must be
 * the same call with the same room, but where it reads from is not compared.
 */

#include "mvx/tolerate/relaxed.h"

/* Bytes alone, with no address or control data. */
bool mvx_is_plain_write(const struct sc_call *call)
{
	const struct sc_field *payload = sc_payload(call);
	int i;

	if (!payload)
		return false;
	for (i = 0; i < call->nr_fields; i++) {
		const struct sc_field *field = &call->fields[i];

		if (field != payload && (field->data || field->value == SC_POINTER_BAD))
			return false;
	}
	return true;
}

/* If @call reads, make the leader's fields say that it reads from the same place. */
void mvx_relax_read(const struct sc_call *call, struct sc_field *theirs, unsigned int count)
{
	int i;

	if (!(call->row->flags & SC_STREAM) || call->row->class != SC_INPUT)
		return;
	for (i = 0; i < min(count, call->nr_fields); i++)
		if (call->fields[i].kind == SC_FD || call->fields[i].kind == SC_OFFSET)
			theirs[i].value = call->fields[i].value;
}

/* What a follower's write returns, when the leader's may have had another length. */
long mvx_relax_result(const struct sc_call *call, const struct mvx_record *result)
{
	const struct mvx_result *body = mvx_body(result);

	return result->flags & MVX_WHOLE ? call->wanted : min_t(s64, body->ret, call->wanted);
}
