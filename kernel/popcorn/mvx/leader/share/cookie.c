// SPDX-License-Identifier: GPL-2.0
/*
 * What the kernel gets in place of a cookie. In an epoll set that the tree has made,
 * that is always a key. A signal, or a set that the tree was given, may reach a process
 * that has no table. There the followers are asked first, and a cookie that is the same
 * in every variant is passed on as it is. A signal's may differ only if it is an address,
 * and stays in the tree.
 */

#include <linux/file.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/sched/task.h>
#include <linux/unaligned.h>
#include <net/scm.h>
#include <net/sock.h>

#include "mvx/cookie/table.h"
#include "mvx/leader/share/cookie.h"
#include "mvx/report.h"
#include "mvx/stop.h"
#include "syscall/rights.h"

/* In place of a position: a record that has keys is yet to be written. */
#define UNWRITTEN	U64_MAX

static struct pid *target_of(const struct sc_call *call, const struct file *pidfd)
{
	if (call->row->args[0].kind != SC_FD)
		return find_vpid(call->args[0]);
	if (pidfd && file_inode(pidfd)->i_sb->s_magic == PID_FS_MAGIC)
		return file_inode(pidfd)->i_private;
	return NULL;
}

/* Under RCU. */
static bool is_in_tree(const struct mvx_session *session, struct pid *pid)
{
	struct task_struct *task = pid_task(pid, PIDTYPE_PID);
	const struct task_state *state;
	bool own;

	if (!task || same_thread_group(task, current))
		return task;
	task_lock(task);
	state = task_state(task);
	own = state && state->thread && state->thread->session == session;
	task_unlock(task);
	return own;
}

static bool signals_own_tree(struct mvx_thread *thread, const struct file *pidfd)
{
	guard(rcu)();
	return is_in_tree(thread->session, target_of(&thread->call, pidfd));
}

static bool is_address(u64 value)
{
	guard(rwsem_read)(&current->mm->mmap_lock);
	return vma_lookup(current->mm, value);
}

/* The thread's call has a cookie, and a plan. */
void mvx_plan_cookie(struct mvx_thread *thread)
{
	struct mvx_cookies *cookies = thread->session->cookies;
	struct mvx_plan *plan = &leader_of(thread)->plan;
	struct mvx_outbox *out = outbox_of(thread->stream);
	struct sc_call *call = &thread->call;
	struct sc_field *field = call->fields;

	if (call->row->action == SC_DO_EPOLL_CTL) {
		plan->asks = !plan->file || !mvx_cookies_watch(cookies, plan->file, false);
		WRITE_ONCE(out->last_key, UNWRITTEN);
		plan->key = mvx_cookie_for_epoll(cookies, call->cookie);
		if (!plan->key)
			mvx_lose(thread->session,
				 "the program has over %u epoll registrations, or node %d is out of memory",
				 MVX_MAX_REGISTRATIONS, link_this_node());
	} else {
		plan->asks = true;
		if (is_address(call->cookie) && signals_own_tree(thread, plan->file))
			plan->key = mvx_cookie_for_signal(cookies, call->cookie);
	}

	while (!field->cookie)
		field++;
	field->data = &plan->key;
	field->len = plan->key ? sizeof(plan->key) : 0;
	if (plan->asks) {
		/* The stream has room for one answer, so the thread keeps the turn. */
		plan->wait = true;
		plan->atomic = true;
		out->answer = MVX_SAME_COOKIE;
	}
}

/* The call is about to run. */
void mvx_settle_cookie(struct mvx_thread *thread)
{
	struct mvx_plan *plan = &leader_of(thread)->plan;
	const struct sc_call *call = &thread->call;
	u64 word = plan->key ?: lower_32_bits(call->cookie);

	if (plan->asks && outbox_of(thread->stream)->answer == MVX_SAME_COOKIE) {
		mvx_cookie_end(thread->session->cookies, plan->key);
		word = call->cookie;
	}
	put_unaligned(word, (u64 *)call->cookie_at);
}

/*
 * An epoll_wait() has @count events, and its thread has the turn again. Drop those whose
 * registration ended so long ago that a follower may not have the cookie.
 */
long mvx_screen_events(struct mvx_thread *thread, long count)
{
	struct mvx_cookies *cookies = thread->session->cookies;
	const struct sc_output *output = thread->call.outputs;
	struct mvx_outbox *out = outbox_of(thread->stream);
	struct epoll_event *events = output->buffer;
	u64 last = out->last_key;
	long kept = 0;

	WRITE_ONCE(out->last_key, UNWRITTEN);
	for (long i = 0; i < count; i++) {
		if (!mvx_is_key(cookies, events[i].data)) {
			if (FIELD_GET(MVX_KEY_MAGIC, events[i].data) == MVX_MAGIC)
				mvx_report_unsupported(thread, thread->call.nr, "epoll_wait",
						       "it cannot give the user data that another protected tree has registered");
		} else if (mvx_cookie_is_dead(cookies, events[i].data)) {
			continue;
		}
		events[kept++] = events[i];
	}
	if (!kept)
		WRITE_ONCE(out->last_key, last);
	return kept ?: -ERESTARTNOHAND;
}

/* As far as is known: a peer that has exited may have left its socket to the tree. */
static bool leads_out_of_tree(const struct mvx_session *session, struct sock *sk)
{
	struct pid *peer;
	bool outside;

	guard(rcu)();
	scoped_guard(spinlock, &sk->sk_peer_lock)
		peer = get_pid(sk->sk_peer_pid);
	outside = pid_task(peer, PIDTYPE_PID) && !is_in_tree(session, peer);
	put_pid(peer);
	return outside;
}

static bool is_own_set(void *cookies, int fd)
{
	struct file *file __free(fput) = fget(fd);

	return file && mvx_cookies_watch(cookies, file, false);
}

/* The call has sent its control data, which the handler has found to be well-formed. */
static void report_passed_sets(struct mvx_thread *thread, struct sock *sk)
{
	if (sk->sk_family == AF_UNIX && leads_out_of_tree(thread->session, sk) &&
	    sc_visit_passed_fds(&thread->call, is_own_set, thread->session->cookies))
		mvx_report_unsupported(thread, thread->call.nr, "epoll_wait",
				       "a process outside the tree has been sent an epoll set, and cannot get its user data");
}

/* The thread's call has ended with @ret, whether or not it ran. */
void mvx_finish_cookies(struct mvx_thread *thread, long ret)
{
	struct mvx_cookies *cookies = thread->session->cookies;
	struct mvx_outbox *out = outbox_of(thread->stream);
	struct file *file = leader_of(thread)->plan.file;

	if (thread->call.row->action == SC_DO_EPOLL_CREATE && ret >= 0) {
		struct file *set __free(fput) = fget(ret);

		if (set)
			mvx_cookies_watch(cookies, set, true);
	}
	if (unlikely(thread->call.control.len) && ret >= 0 && file && sock_from_file(file))
		report_passed_sets(thread, sock_from_file(file)->sk);
	if (ret < 0 && !fatal_signal_pending(current))
		mvx_cookie_end(cookies, leader_of(thread)->plan.key);
	if (READ_ONCE(out->last_key) == UNWRITTEN && mvx_has_turn(thread))
		WRITE_ONCE(out->last_key, READ_ONCE(out->written));
}

bool mvx_is_signalfd(const struct file *file)
{
	return file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(file->f_path.dentry->d_name.name, "[signalfd]");
}

/* For the watchdog: let the slots be used again that every follower is past. */
void mvx_age_cookies(struct mvx_session *session)
{
	struct mvx_stream *stream;
	bool past = true;
	unsigned long id;

	for_each_mvx_stream(session, stream, id) {
		struct mvx_outbox *out = outbox_of(stream);

		if (out->dead_keys == UNWRITTEN)
			out->dead_keys = READ_ONCE(out->last_key);
		past &= READ_ONCE(out->holds.confirmed) >= out->dead_keys;
	}
	if (!past || !mvx_cookies_age(session->cookies))
		return;
	for_each_mvx_stream(session, stream, id)
		outbox_of(stream)->dead_keys = READ_ONCE(outbox_of(stream)->last_key);
}
