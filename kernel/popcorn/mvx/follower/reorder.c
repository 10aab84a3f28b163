// SPDX-License-Identifier: GPL-2.0
/*
 * Queries out of order. GCC evaluates f(user_name(uid), group_name(gid)) forwards
 * on one ISA and backwards on the other, and each look-up is a run of calls. So a
 * follower may pass over queries that the leader has already made, and make them
 * later. It agrees to nothing else until it has made them all.
 *
 * Under strict, opening a file is a query only if every user may read it. The leader marks
 * none among threads that take turns: an output of one could be agreed while
 * another's close() or lseek() was not.
 */

#include <linux/slab.h>

#include "mvx/follower/await.h"
#include "mvx/follower/inbox.h"
#include "mvx/follower/mismatch.h"
#include "mvx/follower/reorder.h"
#include "mvx/follower/share/view.h"

static bool differs(struct mvx_thread *thread, const struct mvx_point *point,
		    const struct mvx_record *record, struct mvx_difference *difference)
{
	struct sc_field fields[SC_MAX_FIELDS];
	struct mvx_point theirs = mvx_read_point(record, fields);

	return mvx_compare(thread, point, &theirs, difference);
}

/* Report @point against the oldest query that was passed over. Returns -EINTR. */
int mvx_report_unmatched(struct mvx_thread *thread, const struct mvx_point *point)
{
	struct mvx_difference difference = { .offset = -1 };

	differs(thread, point, follower_of(thread)->passed[0].call, &difference);
	mvx_report_mismatch(thread, point, follower_of(thread)->passed[0].call, &difference);
	return -EINTR;
}

void mvx_forget_passed(struct mvx_thread *thread)
{
	struct mvx_follower *self = follower_of(thread);

	while (self->nr_passed) {
		self->nr_passed--;
		kvfree(self->passed[self->nr_passed].call);
		kvfree(self->passed[self->nr_passed].result);
	}
}

static struct mvx_record *keep(struct mvx_thread *thread, const struct mvx_record *record)
{
	struct mvx_record *copy;

	if (IS_ERR(record))
		return ERR_CAST(record);
	copy = kvmemdup(record, record->size, GFP_KERNEL_ACCOUNT);
	if (!copy)
		return ERR_PTR(mvx_out_of_memory(thread));
	/* A SIGNAL record after it is taken as one that came between calls. */
	copy->flags &= ~MVX_SIGNALLED;
	mvx_inbox_consume(thread);
	return copy;
}

/* Move the stream's next query, which is @record, to the end of those passed over. */
static int pass_over(struct mvx_thread *thread, const struct mvx_record *record)
{
	struct mvx_record *call = keep(thread, record), *result;
	struct mvx_follower *self = follower_of(thread);

	if (IS_ERR(call))
		return PTR_ERR(call);
	result = keep(thread, mvx_expect(thread, MVX_REC_RESULT));
	if (IS_ERR(result)) {
		kvfree(call);
		return PTR_ERR(result);
	}
	self->passed[self->nr_passed++] = (struct mvx_query){ call, result };
	return 0;
}

/* The result of the passed query at @i if that is @point, else NULL. */
static struct mvx_record *claim(struct mvx_thread *thread, const struct mvx_point *point,
				unsigned int i)
{
	struct mvx_follower *self = follower_of(thread);
	struct mvx_query *query = &self->passed[i];
	struct mvx_difference difference;
	struct mvx_record *result;

	if (differs(thread, point, query->call, &difference))
		return NULL;
	result = query->result;
	kvfree(query->call);
	self->nr_passed--;
	memmove(query, query + 1, (self->nr_passed - i) * sizeof(*query));
	self->next_passed = i;
	return result;
}

/* Returns 0, -ENOENT if the stream's next call is no query, or the call's result. */
static int pass_next(struct mvx_thread *thread, const struct mvx_point *point)
{
	const struct mvx_record *record = mvx_wait_for_call(thread, point);

	if (IS_ERR(record))
		return PTR_ERR(record);
	if (!(record->flags & MVX_QUERY) || follower_of(thread)->nr_passed == MVX_MAX_PASSED)
		return -ENOENT;
	return pass_over(thread, record);
}

/**
 * mvx_reorder - find the leader's record of a query that is out of order
 * @thread: a follower that has passed queries over, or whose next record is one.
 * @point: its call.
 *
 * Two runs may hold the same call, such as a read() of the same descriptor, so
 * the one that follows the last match is tried first.
 *
 * Return: the RESULT, for the caller to kvfree(); or the call's, as an ERR_PTR().
 */
struct mvx_record *mvx_reorder(struct mvx_thread *thread, const struct mvx_point *point)
{
	struct mvx_follower *self = follower_of(thread);
	struct mvx_record *result = NULL;
	unsigned int i;
	int err = 0;

	if (!self->nr_passed)
		self->next_passed = 0;
	if (self->next_passed == self->nr_passed)
		err = pass_next(thread, point);
	if (!err)
		result = claim(thread, point, self->next_passed);

	for (i = 0; !result && (!err || err == -ENOENT); i++) {
		if (i == self->nr_passed) {
			err = pass_next(thread, point);
			if (err)
				break;
		}
		result = claim(thread, point, i);
	}
	if (err == -ENOENT && !result)
		err = self->nr_passed ? mvx_report_unmatched(thread, point) :
					  mvx_out_of_step(thread);
	return result ?: ERR_PTR(err);
}
