// SPDX-License-Identifier: GPL-2.0
/*
 * The policies. Under strict every compared call waits for the follower. Under
 * no-leak an input goes ahead, and so does an output whose effect can be held.
 * Under no-exec and relaxed, so does every output that grants nothing.
 */

#include <linux/file.h>
#include <linux/filelock.h>
#include <linux/namei.h>
#include <linux/poll.h>
#include <net/inet_sock.h>

#include "hold.h"
#include "plan.h"
#include "relaxed.h"
#include "reorder.h"

#define PLAIN_SEND_FLAGS	(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE | MSG_EOR)

static bool is_file_or_directory(const struct inode *inode)
{
	return S_ISREG(inode->i_mode) || S_ISDIR(inode->i_mode);
}

/* Opening a FIFO or a device has effects even if it is only for reading. */
static bool open_is_input(const struct sc_call *call, umode_t needed)
{
	int flags = call->run_args[2];
	struct path path;
	bool harmless;

	if (flags & O_PATH)
		return true;
	if (flags & (O_ACCMODE | O_CREAT | O_TRUNC | __O_TMPFILE))
		return false;
	if (user_path_at(call->run_args[0], u64_to_user_ptr(call->run_args[1]),
			 flags & O_NOFOLLOW ? 0 : LOOKUP_FOLLOW, &path))
		return true;
	harmless = is_file_or_directory(d_inode(path.dentry)) &&
		   (d_inode(path.dentry)->i_mode & needed) == needed;
	path_put(&path);
	return harmless;
}

/* Closing flushes writes and drops locks. */
static bool close_is_input(const struct file *file)
{
	return !file || (is_file_or_directory(file_inode(file)) &&
			 !(file->f_mode & FMODE_WRITE) &&
			 !locks_inode_context(file_inode(file)));
}

/*
 * The file outlives the descriptor, which must not show: epoll would go on
 * reporting it, a listener would go on accepting, and lingering would block.
 */
static bool can_hold_close(struct file *file)
{
	const struct socket *sock = sock_from_file(file);

	return sock && sk_is_tcp(sock->sk) && !READ_ONCE(file->f_ep) &&
	       inet_sk_state_load(sock->sk) != TCP_LISTEN &&
	       !sock_flag(sock->sk, SOCK_LINGER);
}

/* Bytes alone: no address, control data, urgency or Fast Open. */
static bool is_plain_send(const struct sc_call *call)
{
	return (call->row->flags & SC_SEND) && !(sc_msg_flags(call) & ~PLAIN_SEND_FLAGS) &&
	       mvx_is_plain_write(call);
}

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

static bool try_to_hold(struct mvx_thread *thread, struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);
	struct socket *sock = plan->file ? sock_from_file(plan->file) : NULL;
	bool closes = call->nr == __NR_close;

	if (!sock || call->row->class != SC_OUTPUT ||
	    !mvx_hold_fits(thread->stream, payload))
		return false;
	if (closes ? !can_hold_close(plan->file) :
		     !mvx_can_hold_output(sock) || !(plan->source || is_plain_send(call)))
		return false;

	plan->hold = mvx_hold_new(payload);
	if (!plan->hold)
		return false;
	if (closes)
		mvx_hold_file(plan->hold, plan->file);
	else
		mvx_hold_output(plan->hold, sock);
	return true;
}

static bool is_input(const struct sc_call *call, const struct file *file)
{
	switch (call->nr) {
	case __NR_openat:
		return open_is_input(call, 0);
	case __NR_close:
		return close_is_input(file);
	case __NR_lseek:
		/* Other processes may write through the same open file. */
		return !file || !(file->f_mode & FMODE_WRITE) ||
		       (!call->args[1] && (int)call->args[2] == SEEK_CUR);
	default:
		return call->row->class == SC_INPUT;
	}
}

/* Whether the call changes what a descriptor, a position or a path means. */
static bool redirects(const struct sc_call *call, const struct file *file)
{
	switch (call->nr) {
	case __NR_chdir:
	case __NR_fchdir:
	case __NR_umask:
	case __NR_close:
	case __NR_lseek:
		return true;
	default:
		return file && (call->row->flags & SC_STREAM) && call->row->class == SC_INPUT &&
		       (file->f_mode & FMODE_LSEEK);
	}
}

/* If it is an input, whether a follower may take the call out of order. */
static bool is_query(struct mvx_thread *thread, const struct mvx_plan *plan)
{
	return mvx_is_query(&thread->call) && READ_ONCE(thread->stream->nr_threads) == 1 &&
	       (!plan->file || is_file_or_directory(file_inode(plan->file)));
}

/* Whether a query looks only at what every user may, and moves nobody else's position. */
static bool is_public(const struct sc_call *call, struct file *file)
{
	if (call->nr == __NR_openat)
		return open_is_input(call, 0004);
	/* One reference is the descriptor's, and one the plan's. */
	return is_input(call, file) &&
	       (!file || ((file_inode(file)->i_mode & 0004) && file_count(file) == 2));
}

static bool is_privileged(const struct sc_call *call)
{
	/* A file can be made with its set-id bits. */
	return call->row->class == SC_CONTROL || (call->row->flags & SC_GRANTS) ||
	       (call->nr == __NR_openat && (call->run_args[3] & (S_ISUID | S_ISGID)));
}

/*
 * A call that has been recorded runs later, and without the turn. Until it has,
 * no other thread may redirect it without agreement.
 */
static bool must_not_be_redirected(const struct sc_call *call, const struct mvx_plan *plan,
				   enum mvx_policy policy)
{
	if (policy == MVX_POLICY_NO_EXEC || policy == MVX_POLICY_RELAXED)
		return is_privileged(call);
	return (plan->wait && call->row->class != SC_INPUT) || plan->source ||
	       call->nr == __NR_openat;
}

static void plan_no_leak(struct mvx_thread *thread, struct mvx_plan *plan)
{
	const struct sc_call *call = &thread->call;

	if (atomic_read(&thread->stream->out.unfinished) && redirects(call, plan->file))
		return;
	plan->held = try_to_hold(thread, plan);
	plan->wait = !plan->held && !is_input(call, plan->file);
	plan->query = !plan->held && !plan->wait && is_query(thread, plan);
}

static void plan_no_exec(struct mvx_thread *thread, struct mvx_plan *plan)
{
	const struct mvx_process *process = thread->process;
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);
	bool input = is_input(call, plan->file);

	plan->any_write = plan->relaxed && mvx_is_plain_write(call);
	/* A program whose follower cannot be loaded must not have run. */
	if (is_privileged(call) || (process->first && process->loading))
		return;
	if (atomic_read(&thread->stream->out.unfinished) && (!input || redirects(call, plan->file)))
		return;

	if (!input && !plan->any_write && mvx_hold_fits(thread->stream, payload))
		plan->hold = mvx_hold_new(payload);
	plan->lags = plan->hold;
	plan->wait = !input && !plan->any_write && !plan->lags;
	plan->query = input && is_query(thread, plan);
}

/* Decide about the thread's captured call. It has the turn. */
void mvx_plan_call(struct mvx_thread *thread)
{
	enum mvx_policy policy = READ_ONCE(thread->process->policy);
	struct mvx_plan *plan = &thread->plan;
	const struct sc_call *call = &thread->call;
	const struct sc_field *payload = sc_payload(call);

	*plan = (struct mvx_plan){ .wait = true, .relaxed = policy == MVX_POLICY_RELAXED };
	if (call->row->args[0].kind == SC_FD && (int)call->args[0] >= 0)
		plan->file = fget(call->args[0]);
	if (call->nr == __NR_sendfile)
		plan->source = plain_source(call, plan->file);

	if (mvx_is_alone(thread->session))
		plan->wait = false;
	else if (policy == MVX_POLICY_STRICT)
		plan->query = is_query(thread, plan) && is_public(call, plan->file);
	else if (policy == MVX_POLICY_NO_LEAK)
		plan_no_leak(thread, plan);
	else
		plan_no_exec(thread, plan);
	if (plan->wait && payload && mvx_is_digested(payload))
		plan->hold = mvx_hold_new(payload);

	plan->atomic = call->row->flags & SC_ATOMIC;
	if (call->nr == __NR_close) {
		/* No other thread may put another file behind the descriptor. */
		plan->atomic = plan->held || (!plan->wait && close_is_input(plan->file));
		mvx_plan_finish(plan);
	} else if (call->nr == __NR_sendfile && call->nr_outputs && !plan->source) {
		/* The native handler reads the offset where other threads can write. */
		plan->atomic = true;
	}

	if (must_not_be_redirected(call, plan, policy)) {
		plan->unfinished = &thread->stream->out.unfinished;
		atomic_inc(plan->unfinished);
	}
}

void mvx_plan_finish(struct mvx_plan *plan)
{
	if (plan->unfinished)
		atomic_dec(plan->unfinished);
	plan->unfinished = NULL;
	if (plan->file)
		fput(plan->file);
	if (plan->source)
		fput(plan->source);
	plan->file = NULL;
	plan->source = NULL;
}

/* A guess. Where it is wrong, a timer sends the batch. */
bool mvx_plan_may_sleep(const struct mvx_plan *plan, const struct sc_call *call)
{
	/* Sending at every round of a busy event loop would make batches ever smaller. */
	if (call->nr == __NR_epoll_pwait || call->nr == __NR_epoll_pwait2)
		return !plan->file || !(vfs_poll(plan->file, NULL) & EPOLLIN);
	if (call->row->flags & SC_SLEEPS)
		return true;
	return plan->file && !plan->atomic && !(plan->file->f_flags & O_NONBLOCK) &&
	       !(sc_msg_flags(call) & MSG_DONTWAIT) &&
	       !is_file_or_directory(file_inode(plan->file));
}

/* Whether a native call that had moved all of this part would have gone on. */
bool mvx_plan_continues(const struct mvx_plan *plan, const struct sc_call *call)
{
	umode_t mode;

	if (!plan->file || sc_payload(call))
		return true;
	mode = file_inode(plan->file)->i_mode;
	if (S_ISSOCK(mode))
		return sock_from_file(plan->file)->type == SOCK_STREAM &&
		       (sc_msg_flags(call) & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	return !S_ISFIFO(mode);
}
