/* SPDX-License-Identifier: GPL-2.0 */
/* The leader's queries that a follower has passed over. */
#ifndef _POPCORN_MVX_TOLERATE_PASSED_H
#define _POPCORN_MVX_TOLERATE_PASSED_H

#include <linux/list.h>

#include "mvx/tolerate/stray.h"

/**
 * struct mvx_query - one of them
 * @node: in the list, oldest first.
 * @action: its row's.
 * @fd: the descriptor that it acts on, or a negative number.
 * @origin: the listed open that stood behind @fd, or NULL.
 * @on_stray: a stray did.
 * @moves: it has moved the position of @fd, or closed it.
 * @opened: the descriptor that it has made, or a negative number.
 * @closed: the leader has closed that again.
 * @claimed: for an open that the follower has made too, its place among those; else 0.
 * @call: a copy of its CALL.
 * @result: the same for its RESULT, until that is claimed.
 */
struct mvx_query {
	struct list_head node;
	u8 action;
	int fd;
	struct mvx_query *origin;
	bool on_stray;
	bool moves;
	int opened;
	bool closed;
	u64 claimed;
	struct mvx_record *call;
	struct mvx_record *result;
};

/**
 * struct mvx_passed - those of one process; the turn covers it
 * @list: since the last call that had to pair.
 * @count: how many.
 * @bytes: their size.
 * @nr_claimed: how many the follower has ever taken.
 * @strays: what earlier ones have left open.
 */
struct mvx_passed {
	struct list_head list;
	unsigned int count;
	size_t bytes;
	u64 nr_claimed;
	struct mvx_strays strays;
};

struct mvx_session;
struct mvx_thread;

typedef bool mvx_same_call_t(struct mvx_thread *thread, const struct mvx_record *call);

static inline bool mvx_passed_is_full(const struct mvx_passed *passed)
{
	return passed->count >= MVX_MAX_PASSED || passed->bytes >= MVX_MAX_PASSED_BYTES;
}

void mvx_passed_clear(struct mvx_passed *passed);
bool mvx_would_move(const struct mvx_passed *passed, const struct mvx_record *call);
int mvx_passed_add(struct mvx_passed *passed, struct mvx_record *call, struct mvx_record *result);
struct mvx_record *mvx_passed_claim(struct mvx_passed *passed, struct mvx_thread *thread,
				    const struct sc_call *call, mvx_same_call_t *is_same);
const struct mvx_record *mvx_passed_trace(const struct mvx_passed *passed);
const struct mvx_record *mvx_passed_settle(struct mvx_passed *passed, struct mvx_session *session);

#endif /* _POPCORN_MVX_TOLERATE_PASSED_H */
