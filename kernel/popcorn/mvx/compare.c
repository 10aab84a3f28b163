// SPDX-License-Identifier: GPL-2.0
/* Comparing a follower's call with the leader's record of its own. */

#include <linux/ctype.h>
#include <linux/fcntl.h>
#include <linux/uaccess.h>

#include "compare.h"
#include "triplet.h"

#define TEMPORARY_CHARS	6

size_t mvx_first_difference(const u8 *a, size_t a_len, const u8 *b, size_t b_len)
{
	size_t i = 0;

	while (i < a_len && i < b_len && a[i] == b[i])
		i++;
	return i;
}

static bool creates_exclusively(const struct sc_call *call)
{
	return call->nr == __NR_mkdirat ||
	       (call->nr == __NR_openat &&
		(call->args[2] & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL));
}

/*
 * glibc seeds mkstemp() and mkdtemp() from an address. Where two new names
 * differ only within six letters or digits of their last component, the follower
 * takes the leader's, in its own memory.
 */
static bool adopt_temporary_name(const struct sc_call *call, const struct sc_field *ours,
				 const struct sc_field *theirs, size_t start)
{
	const char *a = ours->data, *b = theirs->data;
	size_t i, end = ours->len;

	if (!creates_exclusively(call) || ours->len != theirs->len ||
	    memchr(a + start, '/', end - start))
		return false;
	while (a[end - 1] == b[end - 1])
		end--;
	if (end - start > TEMPORARY_CHARS)
		return false;
	for (i = start; i < end; i++)
		if (!isalnum(a[i]) || !isalnum(b[i]) || !isascii(a[i] | b[i]))
			return false;
	return !copy_to_user(u64_to_user_ptr(call->args[ours->arg] + start),
			     b + start, end - start);
}

static bool field_differs(struct mvx_thread *thread, const struct mvx_point *point,
			  const struct sc_field *ours, const struct sc_field *theirs,
			  struct mvx_difference *difference)
{
	size_t offset;

	*difference = (struct mvx_difference){ .field = ours, .offset = -1 };
	if (ours->arg != theirs->arg || ours->kind != theirs->kind)
		return true;

	if (theirs->bulk) {
		difference->digest = true;
		return ours->value != theirs->value || ours->len != theirs->len ||
		       !mvx_is_digested(ours) || *(const u64 *)theirs->data !=
		       siphash(ours->data, ours->len, &thread->session->key);
	}

	if (ours->len == theirs->len &&
	    (!ours->len || !memcmp(ours->data, theirs->data, ours->len)))
		return ours->value != theirs->value;

	offset = mvx_first_difference(ours->data, ours->len, theirs->data, theirs->len);
	difference->offset = offset;
	if (ours->kind != SC_PATH || ours->value != theirs->value)
		return true;
	if (mvx_same_but_for_isa(ours->data, ours->len, theirs->data, theirs->len))
		return false;
	return point->id == MVX_CALL_LIBRARY ||
	       !adopt_temporary_name(&thread->call, ours, theirs, offset);
}

/* Returns whether they differ, and if so fills in @difference. */
bool mvx_compare(struct mvx_thread *thread, const struct mvx_point *point,
		 const struct mvx_record *record, struct mvx_difference *difference)
{
	const struct mvx_call *call = mvx_body(record);
	struct sc_field theirs[SC_MAX_FIELDS];
	int i;

	if (call->id == point->id) {
		mvx_read_fields(record, theirs);
		for (i = 0; i < min(point->nr_fields, call->nr_fields); i++)
			if (field_differs(thread, point, &point->fields[i], &theirs[i],
					  difference))
				return true;
		if (point->nr_fields == call->nr_fields)
			return false;
	}
	*difference = (struct mvx_difference){ .offset = -1 };
	return true;
}
