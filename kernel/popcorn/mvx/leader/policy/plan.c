// SPDX-License-Identifier: GPL-2.0
/*
 * The policies. Under strict every compared call waits for the follower. Under
 * no-leak an input goes ahead, and so does an output whose effect can be held.
 * Under no-exec and relaxed, so does every output that grants nothing.
 */

#include <linux/file.h>
#include <linux/poll.h>

#include "mvx/hold/kinds.h"
#include "mvx/hold/miss.h"
#include "mvx/hold/write.h"
#include "mvx/leader/memory/output.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/policy/classify.h"
#include "mvx/leader/policy/plan.h"
#include "mvx/leader/policy/query.h"
#include "mvx/leader/policy/replacing.h"
#include "mvx/leader/share/channel.h"
#include "mvx/leader/share/parcel.h"
#include "mvx/leader/share/replica.h"
#include "mvx/tolerate/banner.h"
#include "mvx/tolerate/own_file.h"
#include "mvx/tolerate/relaxed.h"
#include "mvx/tolerate/stamp.h"

/* The file that a sendfile() reads, if transfer.c can do the copying. */
static struct file *plain_source(const struct sc_call *call, const struct file *sink)
{
	struct file *source;

	if (!sink || !sink->f_op->write_iter || (sink->f_flags & (O_APPEND | O_DIRECT)) ||
	    (call->args[2] && !call->nr_outputs) || (s64)call->args[3] < 0)
		return NULL;
	source = fget(call->args[1]);
	if (!source || (S_ISREG(file_inode(source)->i_mode) && source->f_op->read_iter &&
			!(source->f_flags & O_DIRECT)))
		return source;
	fput(source);
	return NULL;
}

/*
 * A call that has been recorded runs later, and without the turn. Until it has,
 * no other thread may redirect it without agreement.
 */
static bool must_not_be_redirected(const struct sc_call *call, const struct mvx_plan *plan,
				   enum mvx_policy policy)
{
	if (policy == MVX_POLICY_NO_EXEC || policy == MVX_POLICY_RELAXED)
		return mvx_is_privileged(call);
	return (plan->wait && call->row->class != SC_INPUT) || plan->source ||
	       mvx_depends_on_target(call);
}

/*
 * No other thread's call can be about a file that was opened in this turn. And malloc() reads
 * one in a single variant, where a wait would let others run at a point that no follower has.
 */
static bool redirects(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;

	if ((call->row->flags & SC_QUERY) && plan->file &&
	    leader_of(thread)->opened == (int)call->args[0] + 1ULL &&
	    !mvx_may_be_replaced(thread) && mvx_is_unshared(plan->file))
		return false;
	return mvx_redirects(call, plan->file);
}

static struct mvx_hold *try_to_hold(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;

	if (!plan->file || call->row->class != SC_OUTPUT || !READ_ONCE(mvx_fast_paths))
		return NULL;
	return mvx_hold_output(&(struct mvx_output){
		.holds = holds_of(thread),
		.call = call,
		.payload = sc_payload(call),
		.file = plan->file,
		.from_file = plan->source,
		.overlaps = atomic_read(&outbox_of(thread->stream)->unfinished),
		.epoll_fd = leader_of(thread)->epoll_fd,
	});
}

static bool is_input(const struct sc_call *call, struct mvx_plan *plan)
{
	if (call->row->action == SC_DO_OPEN && READ_ONCE(mvx_fast_paths))
		return mvx_open_is_input(call, &plan->found);
	return mvx_is_input(call, plan->file);
}

static void plan_no_leak(struct mvx_thread *thread, struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;

	if (atomic_read(&outbox_of(thread->stream)->unfinished) && redirects(thread, plan))
		return;
	if (mvx_would_miss(holds_of(thread), call, plan->file, plan->source))
		return;
	plan->hold = try_to_hold(thread, plan);
	plan->held = plan->hold;
	plan->deferred = plan->held && plan->hold->kind->replaces_call;
	plan->wait = !plan->held && !is_input(call, plan);
}

/* What a call that copies between descriptors asks to copy. */
static size_t bytes_moved(const struct sc_call *call)
{
	for (int i = 0; i < SC_MAX_ARGS; i++)
		if (call->row->args[i].access & SC_MOVED)
			return call->args[i];
	return 0;
}

static struct mvx_hold *hold_lag(struct mvx_holds *holds, const struct sc_call *call)
{
	size_t moved = min_t(size_t, bytes_moved(call), MVX_MAX_HELD_BYTES);
	const struct sc_field *payload = sc_payload(call);
	struct mvx_hold *hold;

	if (!mvx_hold_fits(holds, payload ? payload->len : moved))
		return NULL;
	hold = mvx_hold_payload(holds, payload);
	if (hold)
		hold->moved = moved;
	return hold;
}

static void plan_no_exec(struct mvx_thread *thread, struct mvx_plan *plan)
{
	const struct mvx_process *process = thread->process;
	const struct sc_call *call = &thread->call;
	bool input = is_input(call, plan);

	plan->any_write = plan->relaxed && mvx_is_plain_write(call);
	/* A program whose follower cannot be loaded must not have run. */
	if (mvx_is_privileged(call) || (process->first && process->loading))
		return;
	if (atomic_read(&outbox_of(thread->stream)->unfinished) &&
	    (!input || redirects(thread, plan)))
		return;
	/* Nothing may overtake what was deferred under another policy. */
	if (mvx_any_pending(holds_of(thread)))
		return;

	/* A follower that is behind may yet ask for a page, and must not get a later one. */
	if (!input && mvx_views_show(process->views, plan->file))
		return;
	/* Each variant's reader may have to get other bytes. */
	if (!plan->any_write && mvx_is_private_write(thread, plan->file))
		return;
	if (!input && !plan->any_write)
		plan->hold = hold_lag(holds_of(thread), call);
	plan->lags = plan->hold;
	plan->wait = !input && !plan->any_write && !plan->lags;
}

/* Such a call runs by its descriptor, behind which no other thread may put another file. */
static bool is_input_by_its_file(const struct sc_call *call)
{
	return call->row->action == SC_DO_SEEK || call->row->action == SC_DO_SET_FLAGS ||
	       call->row->action == SC_DO_SET_BLOCKING;
}

/* Decide about the thread's captured call. It has the turn. */
void mvx_plan_call(struct mvx_thread *thread)
{
	enum mvx_policy policy = READ_ONCE(thread->process->policy);
	struct mvx_plan *plan = &leader_of(thread)->plan;
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);

	popcorn_assert(mvx_has_turn(thread));
	*plan = (struct mvx_plan){
		.wait = true,
		.relaxed = policy == MVX_POLICY_RELAXED,
		.strict = policy == MVX_POLICY_STRICT,
	};
	if (call->row->args[0].kind == SC_FD && (int)call->args[0] >= 0)
		plan->file = fget(call->args[0]);
	if (call->row->action == SC_DO_SENDFILE)
		plan->source = plain_source(call, plan->file);
	else if (call->row->action == SC_DO_EPOLL_WAIT || call->row->action == SC_DO_EPOLL_CTL)
		leader_of(thread)->epoll_fd = call->args[0];
	if (payload && plan->file && (plan->file->f_flags & O_APPEND)) {
		plan->appends = mvx_appends_to(holds_of(thread)->pending, plan->file);
		atomic_inc_return(plan->appends);
	}
	if (call->row->action == SC_DO_WATCH || call->row->action == SC_DO_EPOLL_CTL)
		mvx_note_call(holds_of(thread)->pending, call);
	plan->replica = call->len && mvx_may_use_replica(call, plan->file) &&
			READ_ONCE(mvx_fast_paths) && !mvx_is_alone(thread->session);

	plan->of_memory = call->row->action == SC_DO_RESIZE && plan->file &&
			 mvx_is_for_memory(plan->file);
	plan->own_file = payload && plan->file && mvx_is_own_file(plan->file);
	plan->new_file = payload && plan->file && mvx_is_new_file(plan->file);
	plan->flushes = mvx_call_flushes(thread, plan->file);
	if (unlikely(plan->flushes))
		plan->wait = true;
	else if (mvx_is_alone(thread->session))
		plan->wait = mvx_any_pending(holds_of(thread));
	else if (policy == MVX_POLICY_NO_LEAK)
		plan_no_leak(thread, plan);
	else if (!plan->strict)
		plan_no_exec(thread, plan);
	if (call->row->flags & SC_QUERY)
		mvx_plan_query(thread, plan);
	if (thread->call.page && !(plan->held && plan->hold->page))
		sc_bring_payload_home(&thread->call);
	if (plan->wait && mvx_is_private_write(thread, plan->file))
		plan->hold = mvx_hold_private_write(thread, plan->file);
	else if (plan->wait && payload)
		plan->hold = mvx_hold_waiting(holds_of(thread), call, plan->file);
	plan->log = payload && plan->file && mvx_is_log(call, plan->file) &&
		    !mvx_channel_is_private(plan->file, thread->session->id);
	plan->early_log = plan->log && !READ_ONCE(tree_of(thread->session)->exposed);

	plan->atomic = call->row->flags & SC_ATOMIC;
	if (call->row->action == SC_DO_CLOSE) {
		/* No other thread may put another file behind the descriptor. */
		plan->atomic = plan->held || (!plan->wait && mvx_is_input(call, plan->file));
		plan->closes = plan->file;
		mvx_disprove(holds_of(thread), plan->file);
		mvx_plan_finish(plan);
	} else if (call->row->action == SC_DO_SENDFILE && call->nr_outputs && !plan->source) {
		/* The native handler reads the offset where other threads can write. */
		plan->atomic = true;
	} else if (!plan->wait && is_input_by_its_file(call)) {
		plan->atomic = true;
	}

	plan->atomic |= plan->query && !plan->yields;
	if (call->row->action == SC_DO_CLOSE_MANY || call->row->action == SC_DO_CLOSE)
		mvx_plan_replacing(thread, plan);
	if (must_not_be_redirected(call, plan, policy)) {
		plan->unfinished = &outbox_of(thread->stream)->unfinished;
		atomic_inc(plan->unfinished);
	}
}

/* The call has run. The next append may be waiting for that with the turn, or a token. */
void mvx_plan_end_append(struct mvx_plan *plan)
{
	if (plan->appends && atomic_dec_return(plan->appends) == 0)
		wake_up_var(plan->appends);
	plan->appends = NULL;
}

void mvx_plan_finish(struct mvx_plan *plan)
{
	if (plan->unfinished)
		atomic_dec(plan->unfinished);
	if (plan->replacing)
		atomic_dec(plan->replacing);
	mvx_plan_end_append(plan);
	plan->unfinished = NULL;
	plan->replacing = NULL;
	if (plan->file)
		fput(plan->file);
	if (plan->source)
		fput(plan->source);
	if (plan->found.dentry)
		path_put(&plan->found);
	plan->file = NULL;
	plan->source = NULL;
	plan->found.dentry = NULL;
}

/* A guess. Where it is wrong, timers send the batch and pass the turn on. */
bool mvx_plan_may_sleep(const struct mvx_plan *plan, const struct sc_call *call)
{
	/* Sending at every round of a busy event loop would make batches ever smaller. */
	if (call->row->action == SC_DO_EPOLL_WAIT)
		return !plan->file || !(vfs_poll(plan->file, NULL) & EPOLLIN);
	if (call->row->flags & SC_SLEEPS)
		return true;
	return plan->file && !plan->atomic && !plan->deferred &&
	       !(plan->file->f_flags & O_NONBLOCK) && !(sc_msg_flags(call) & MSG_DONTWAIT) &&
	       !is_file_or_directory(file_inode(plan->file));
}
