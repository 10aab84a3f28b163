/* SPDX-License-Identifier: GPL-2.0 */
/* Pairing queries, in any order or not at all. */
#ifndef _POPCORN_MVX_FOLLOWER_QUERY_H
#define _POPCORN_MVX_FOLLOWER_QUERY_H

#include "mvx/follower/compare.h"

static inline bool mvx_has_passed(const struct mvx_thread *thread)
{
	return thread->process->passed.count;
}

/* Whether the leader's next record after @call is its RESULT, and it needs no partner. */
static inline bool mvx_is_passable(const struct mvx_record *call)
{
	return (call->flags & (MVX_QUERY | MVX_YIELDS)) == MVX_QUERY;
}

bool mvx_may_pass(const struct mvx_record *call, bool at_query);
void mvx_follow_to_shared(struct mvx_thread *thread, struct mvx_object *object, pgoff_t index);
int mvx_pass_over(struct mvx_thread *thread, const struct mvx_record *call);
struct mvx_record *mvx_claim(struct mvx_thread *thread);
int mvx_settle(struct mvx_thread *thread, const struct mvx_point *point);
int mvx_agree_to(struct mvx_thread *thread, const struct mvx_point *point,
		 const struct mvx_record *call);
int mvx_report_unmatched(struct mvx_thread *thread, const struct mvx_point *point,
			 const struct mvx_record *call);

#endif /* _POPCORN_MVX_FOLLOWER_QUERY_H */
