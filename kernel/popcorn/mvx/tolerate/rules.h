/* SPDX-License-Identifier: GPL-2.0 */
/* Which rules a session has, and how often each has let a difference through. */
#ifndef _POPCORN_MVX_TOLERATE_RULES_H
#define _POPCORN_MVX_TOLERATE_RULES_H

#include "mvx/session.h"

struct seq_file;

static inline bool mvx_has_rule(const struct mvx_session *session, enum popcorn_rule rule)
{
	return session->rules & BIT(rule);
}

/* A difference fits @rule. Returns whether that is on, and so lets it through. */
static inline bool mvx_use_rule(struct mvx_session *session, enum popcorn_rule rule)
{
	if (!mvx_has_rule(session, rule))
		return false;
	atomic64_inc_return(&session->rule_uses[rule]);
	WRITE_ONCE(session->new_uses, true);
	return true;
}

void mvx_send_tally(struct mvx_session *session);
int mvx_receive_tally(struct mvx_session *session, const struct mvx_msg_tally *tally, size_t len);
void mvx_show_rules(struct seq_file *m, u32 rules, const u64 *uses);

#endif /* _POPCORN_MVX_TOLERATE_RULES_H */
