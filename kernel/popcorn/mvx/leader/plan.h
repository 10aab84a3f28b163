/* SPDX-License-Identifier: GPL-2.0 */
/* The policies: what a leader does about a call before the follower agrees. */
#ifndef _POPCORN_MVX_LEADER_PLAN_H
#define _POPCORN_MVX_LEADER_PLAN_H

#include <linux/types.h>

struct mvx_thread;
struct sc_call;

/**
 * struct mvx_plan - how a leader runs one call
 * @wait: not before the follower agrees.
 * @held: at once, with its effect held back.
 * @deferred: it is held, and the hold is all that runs now.
 * @replica: it is a read that the followers may be able to make for themselves.
 * @lags: at once, effect and all; the follower checks it later.
 * @any_write: it is a write that is not compared.
 * @relaxed: that is the policy.
 * @query: it has no effect and does not block; see reorder.c.
 * @atomic: without giving up the turn.
 * @hold: what to keep until the follower agrees, or NULL.
 * @file: the call's first descriptor, or NULL. A held call acts on this very
 *	  file, whatever another thread does to the descriptor.
 * @closes: for a close, what @file was. It has no reference.
 * @source: the file that a sendfile() reads, if the module can copy from it.
 * @unfinished: the stream's count that the call is in, or NULL.
 */
struct mvx_plan {
	bool wait;
	bool held;
	bool deferred;
	bool replica;
	bool lags;
	bool any_write;
	bool relaxed;
	bool query;
	bool atomic;
	struct mvx_hold *hold;
	struct file *file;
	const struct file *closes;
	struct file *source;
	atomic_t *unfinished;
};

extern bool mvx_fast_paths;

void mvx_plan_call(struct mvx_thread *thread);
void mvx_plan_finish(struct mvx_plan *plan);
bool mvx_plan_may_sleep(const struct mvx_plan *plan, const struct sc_call *call);
bool mvx_plan_continues(const struct mvx_plan *plan, const struct sc_call *call);

/* transfer.c */
long mvx_plan_run(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_LEADER_PLAN_H */
