// SPDX-License-Identifier: GPL-2.0
/*
 * glibc seeds mkstemp() and mkdtemp() from an address, so each variant makes up
 * its own name.
 */

#include <linux/ctype.h>
#include <linux/fcntl.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>

#include "mvx/tolerate/tempname.h"
#include "mvx/tolerate/triplet.h"

#define TEMPORARY_CHARS	6
/* In decimal, the lowest address that a program is linked at has this many. */
#define ADDRESS_DIGITS	7

static enum sc_action action_of(const struct mvx_point *point)
{
	const struct sc_row *row = sc_row_by_id(point->id);

	return row ? row->action : SC_ORDINARY;
}

/* These two bits are the same on both ISAs. */
static bool creates_exclusively(const struct mvx_point *point)
{
	return action_of(point) == SC_DO_MKDIR ||
	       (action_of(point) == SC_DO_OPEN && point->nr_fields > 2 &&
		(point->fields[2].value & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL));
}

/*
 * Where two new names first differ at @start, and differ only within six letters
 * or digits of their last component, give the follower the leader's.
 */
bool mvx_adopt_name(const struct sc_call *call, const struct mvx_point *point,
		    const struct sc_field *ours, const struct sc_field *theirs,
		    size_t start)
{
	const char *a = ours->data, *b = theirs->data;
	size_t i, end = ours->len;

	if (!creates_exclusively(point) || ours->len != theirs->len ||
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

/* The length of what follows the number in which two paths last differ. */
static size_t tail_length(const struct sc_field *ours, const struct sc_field *theirs)
{
	const char *a = ours->data + ours->len, *b = theirs->data + theirs->len;
	size_t tail = 0;

	while (tail < min(ours->len, theirs->len) && *(a - tail - 1) == *(b - tail - 1))
		tail++;
	while (tail && isxdigit(*(a - tail)))
		tail--;
	return tail;
}

/* The length of a path up to the long number before its @tail, or 0 if its last name has none. */
static size_t stem_length(const struct sc_field *path, size_t tail)
{
	const char *text = path->data;
	size_t end = path->len - tail, stem = end;

	while (stem && isxdigit(text[stem - 1]))
		stem--;
	return end - stem >= ADDRESS_DIGITS && !memchr(text + end, '/', tail) ? stem : 0;
}

/*
 * A program may also put an address in a name, and pass the kernel a
 * copy that it never reads back. Two new names that differ only in such a number
 * are a pair, and stand for each other in the process's later calls, with any ending.
 */
bool mvx_pair_names(struct mvx_thread *thread, const struct mvx_point *point,
		    const struct sc_field *ours, const struct sc_field *theirs)
{
	const siphash_key_t *key = &thread->session->key;
	size_t tail = tail_length(ours, theirs);
	size_t a = stem_length(ours, tail), b = stem_length(theirs, tail);
	struct mvx_process *process = thread->process;
	u64 pair;
	int i;

	if (!a || !b || !mvx_same_but_for_isa(ours->data, a, theirs->data, b))
		return false;
	pair = siphash_2u64(siphash(ours->data, ours->len - tail, key),
			    siphash(theirs->data, theirs->len - tail, key), key);
	for (i = 0; i < MVX_MAX_NUMBERED_NAMES; i++)
		if (process->numbered[i] == pair)
			return true;
	if (!creates_exclusively(point))
		return false;
	process->numbered[process->nr_numbered++ % MVX_MAX_NUMBERED_NAMES] = pair;
	return true;
}
