// SPDX-License-Identifier: GPL-2.0
/*
 * Two builds of one source look around differently, and act alike. So a query, which changes
 * and consumes nothing, needs no partner. A follower passes over those of the leader's that it
 * is not at, and keeps them until the next call that has to pair. Meanwhile it may claim the
 * answer to any of them, once. Equal ones are claimed in order, which pairs random draws by
 * their size.
 *
 * A descriptor's number then proves nothing: a leader alone could close 5, and open a secret in
 * its place. So a query is claimed only if the same open stands behind its descriptor, at the
 * same position. And before a call is agreed, the queries that nobody has claimed must have left
 * no trace on a descriptor that both variants have. What they have left open is a stray.
 */

#include <linux/fs.h>
#include <linux/slab.h>

#include "mvx/tolerate/passed.h"
#include "mvx/tolerate/rules.h"

enum { ARG_FD, ARG_OFFSET, ARG_WHENCE, ARG_OPEN_FLAGS = ARG_WHENCE };

#define for_each_query(query, passed) list_for_each_entry(query, &(passed)->list, node)

static void drop(struct mvx_passed *passed, struct mvx_query *query)
{
	passed->count--;
	passed->bytes -= query->call->size + (query->result ? query->result->size : 0);
	list_del(&query->node);
	kvfree(query->call);
	kvfree(query->result);
	kfree(query);
}

void mvx_passed_clear(struct mvx_passed *passed)
{
	while (passed->count)
		drop(passed, list_first_entry(&passed->list, struct mvx_query, node));
}

static bool uses_position(u8 action)
{
	return action == SC_DO_READ || action == SC_DO_SEEK || action == SC_DO_LIST;
}

/* The value of a CALL's field @i, or 0. */
static u64 value_of(const struct mvx_record *record, unsigned int i)
{
	const struct mvx_call *call = mvx_body(record);

	return i < call->nr_fields ? call->fields[i].value : 0;
}

/* As far as the CALL tells. */
static struct mvx_query describe(const struct mvx_record *record)
{
	const struct mvx_call *call = mvx_body(record);
	const struct sc_row *row = sc_row_by_id(call->id);
	struct mvx_query query = { .fd = -1, .opened = -1 };

	if (row)
		query.action = row->action;
	if (call->nr_fields && call->fields[ARG_FD].kind == SC_FD)
		query.fd = value_of(record, ARG_FD);
	query.moves = query.action == SC_DO_CLOSE || query.action == SC_DO_REAP ||
		      uses_position(query.action);
	if (query.action == SC_DO_SEEK)
		query.moves = value_of(record, ARG_OFFSET) || value_of(record, ARG_WHENCE) != SEEK_CUR;
	return query;
}

/* With no query listed: whether @call could leave a trace. */
bool mvx_would_move(const struct mvx_passed *passed, const struct mvx_record *call)
{
	struct mvx_query query = describe(call);

	return query.moves && !mvx_is_stray(&passed->strays, query.fd);
}

/* Once that is closed, another thread's call can put a file at its number. */
static struct mvx_query *leaders_origin(struct mvx_passed *passed, int fd)
{
	struct mvx_query *query;

	list_for_each_entry_reverse(query, &passed->list, node)
		if (query->opened == fd)
			return query->closed ? NULL : query;
	return NULL;
}

/* Out of order, the follower can have one number twice. It means the later. */
static struct mvx_query *followers_origin(struct mvx_passed *passed, int fd)
{
	struct mvx_query *query, *latest = NULL;

	for_each_query(query, passed)
		if (query->opened == fd && query->claimed > (latest ? latest->claimed : 0))
			latest = query;
	return latest;
}

/* Takes over both records, unless it returns -ENOMEM. */
int mvx_passed_add(struct mvx_passed *passed, struct mvx_record *call, struct mvx_record *result)
{
	struct mvx_query *query = kmalloc(sizeof(*query), GFP_KERNEL_ACCOUNT);
	s64 ret = ((const struct mvx_result *)mvx_body(result))->ret;

	if (!query)
		return -ENOMEM;
	*query = describe(call);
	query->call = call;
	query->result = result;
	query->moves &= query->action == SC_DO_CLOSE ? ret != -EBADF : ret >= 0;
	/* One that has reaped a child has consumed something, and must find its partner. */
	query->moves &= query->action != SC_DO_REAP || ret > 0;
	if (query->action == SC_DO_OPEN)
		query->opened = ret;
	if (query->fd >= 0) {
		query->on_stray = mvx_is_stray(&passed->strays, query->fd);
		query->origin = query->on_stray ? NULL : leaders_origin(passed, query->fd);
	}
	if (query->action == SC_DO_CLOSE && query->origin)
		query->origin->closed = true;
	else if (query->action == SC_DO_CLOSE)
		mvx_stray_remove(&passed->strays, query->fd);
	list_add_tail(&query->node, &passed->list);
	passed->count++;
	passed->bytes += call->size + result->size;
	return 0;
}

/* Both variants have closed the file, so where the leader alone had moved it no longer matters. */
static void forget_file(struct mvx_passed *passed, struct mvx_query *close)
{
	struct mvx_query *query, *origin = close->origin;
	bool before = true;

	for_each_query(query, passed) {
		before &= query != close;
		if (query->fd != close->fd || query->origin != origin || query == close)
			continue;
		/* What was opened from a directory stays, and can no longer be claimed. */
		query->on_stray |= before || origin;
		query->origin = NULL;
	}
	if (origin)
		drop(passed, origin);
}

static struct mvx_record *take(struct mvx_passed *passed, struct mvx_query *query)
{
	struct mvx_record *result = query->result;

	passed->bytes -= result->size;
	passed->nr_claimed++;
	query->result = NULL;
	if (query->opened >= 0) {
		query->claimed = passed->nr_claimed;
		return result;
	}
	if (query->action == SC_DO_CLOSE && query->moves)
		forget_file(passed, query);
	drop(passed, query);
	return result;
}

/* The RESULT of the oldest query that is the thread's call, for the caller to kvfree(); or NULL. */
struct mvx_record *mvx_passed_claim(struct mvx_passed *passed, struct mvx_thread *thread,
				    const struct sc_call *call, mvx_same_call_t *is_same)
{
	int fd = call->row->args[ARG_FD].kind == SC_FD ? (int)call->args[ARG_FD] : -1;
	const struct mvx_query *origin = fd >= 0 ? followers_origin(passed, fd) : NULL;
	struct mvx_query *query;

	for_each_query(query, passed) {
		if (query->claimed || query->on_stray || query->fd != fd || query->origin != origin)
			continue;
		if (is_same(thread, query->call))
			return take(passed, query);
		if (query->moves && (query->action == SC_DO_CLOSE || uses_position(call->row->action)))
			break;
	}
	return NULL;
}

static bool is_trace(const struct mvx_query *query)
{
	if (query->claimed || query->action == SC_DO_RANDOM)
		return false;
	return (query->call->flags & MVX_STRICT) ||
	       (query->moves && !query->on_stray && (!query->origin || query->origin->claimed));
}

/* The CALL of the oldest query that must yet find its partner, or NULL. */
const struct mvx_record *mvx_passed_trace(const struct mvx_passed *passed)
{
	const struct mvx_query *query;

	for_each_query(query, passed)
		if (is_trace(query))
			return query->call;
	return NULL;
}

/* Give up on the queries that are left. Returns NULL, or the CALL of one that forbids this. */
const struct mvx_record *mvx_passed_settle(struct mvx_passed *passed, struct mvx_session *session)
{
	const struct mvx_record *trace = mvx_passed_trace(passed);
	const struct mvx_query *query;

	if (trace)
		return trace;
	for_each_query(query, passed) {
		if (query->claimed)
			continue;
		/* The bit is the same on both ISAs. */
		if (query->opened >= 0 && !query->closed &&
		    !mvx_stray_add(&passed->strays, query->opened,
				   value_of(query->call, ARG_OPEN_FLAGS) & O_CLOEXEC))
			return query->call;
		mvx_use_rule(session, query->action == SC_DO_RANDOM ? POPCORN_RULE_DRAWS :
								      POPCORN_RULE_QUERIES);
	}
	mvx_passed_clear(passed);
	return NULL;
}
