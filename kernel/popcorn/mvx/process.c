// SPDX-License-Identifier: GPL-2.0
/* A variant's lifetime: clone, start and exit, and the hooks of a protected task. */

#include <linux/mm.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "mvx/arbiter.h"
#include "mvx/follower/inbox.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/turn.h"
#include "mvx/report.h"
#include "mvx/signal.h"

enum { ARG_FLAGS, ARG_STACK, ARG_PARENT_TID, ARG_CHILD_TID, ARG_TLS };

/* Both variants must see the leader's ids, so the module writes them. */
#define TID_FLAGS	(CLONE_PARENT_SETTID | CLONE_CHILD_SETTID)
/* What shapes a follower; namespaces and the like are the leader's alone. */
#define FOLLOWER_FLAGS	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | \
			 CLONE_THREAD | CLONE_VFORK | CLONE_SETTLS | CLONE_CHILD_CLEARTID)

static u32 clone_flags(const struct mvx_thread *thread)
{
	return thread->call.args[ARG_FLAGS];
}

static bool has_shared_memory(void)
{
	VMA_ITERATOR(vmi, current->mm, 0);
	struct vm_area_struct *vma;

	guard(rwsem_read)(&current->mm->mmap_lock);
	for_each_vma(vmi, vma)
		if (vma_is_shared_maywrite(vma) && !sc_is_window(vma))
			return true;
	return false;
}

/* Takes over the reference to @stream. */
static int prepare_child(struct mvx_thread *parent, struct mvx_stream *stream, u32 id)
{
	u32 flags = clone_flags(parent);

	parent->child = mvx_thread_new(stream, flags & CLONE_THREAD ?
				       mvx_process_get(parent->process) :
				       mvx_process_fork(parent->process), id);
	if (!parent->child)
		return -ENOMEM;
	parent->child->identity = parent->identity;
	if (flags & CLONE_NEWUSER)
		parent->child->identity.settled = false;
	if (flags & CLONE_CHILD_SETTID)
		parent->child->set_tid = u64_to_user_ptr(parent->call.args[ARG_CHILD_TID]);
	return 0;
}

static long run_clone(struct mvx_thread *parent, u32 flags)
{
	u64 args[SC_MAX_ARGS];
	long ret;

	memcpy(args, parent->call.run_args, sizeof(args));
	args[ARG_FLAGS] = flags;
	ret = sc_native(__NR_clone, args);
	/* Still there only if the clone failed early. */
	mvx_thread_free(parent->child);
	parent->child = NULL;
	return ret;
}

long mvx_lead_clone(struct mvx_thread *parent)
{
	struct mvx_session *session = parent->session;
	u32 flags = clone_flags(parent), id = mvx_new_id(session);
	bool shares = (flags & (CLONE_VM | CLONE_FILES)) || has_shared_memory();

	if (flags & CLONE_PIDFD) {
		mvx_report_unsupported(parent, __NR_clone, "clone",
				       "CLONE_PIDFD is not supported; use pidfd_open");
		return -EINVAL;
	}
	return prepare_child(parent, shares ? mvx_stream_get(parent->stream) :
					      mvx_stream_new(session, id), id) ?:
	       run_clone(parent, flags & ~TID_FLAGS);
}

/* The record is consumed once the child exists, so no other thread runs first. */
int mvx_follow_fork(struct mvx_thread *parent, const struct mvx_record *record)
{
	const struct mvx_fork *fork = mvx_body(record);
	long ret;

	ret = prepare_child(parent, mvx_stream_obtain(parent->session, fork->stream),
			    fork->thread);
	/* The leader does the waiting, so popcornd reaps every follower. */
	if (!ret)
		ret = run_clone(parent, (clone_flags(parent) & FOLLOWER_FLAGS) | CLONE_PARENT);
	if (ret > 0)
		return 0;
	if (!fatal_signal_pending(current))
		mvx_lose(parent->session, "the follower on node %d cannot fork (%pe)",
			 link_this_node(), ERR_PTR(ret));
	return -EINTR;
}

static struct popcorn_task *hook_dup(void)
{
	struct mvx_thread *parent = mvx_current();
	struct task_state *state;

	/* No task but the one that both variants agreed on. */
	if (!parent->child)
		return ERR_PTR(-EPERM);
	state = task_state_inherit();
	if (!state)
		return ERR_PTR(-ENOMEM);
	state->thread = parent->child;
	parent->child = NULL;
	return &state->hooks;
}

static void set_child_ids(struct mvx_thread *parent, struct mvx_thread *child,
			  const struct mvx_fork *fork)
{
	int __user *parent_tid = u64_to_user_ptr(parent->call.args[ARG_PARENT_TID]);

	child->tid = fork->own_tid;
	if (child->process != parent->process)
		child->process->pid = fork->own_tid;
	/* As in a native clone, a bad address is ignored. */
	if (clone_flags(parent) & CLONE_PARENT_SETTID)
		put_user(fork->parents_tid, parent_tid);
}

static void record_fork(struct mvx_thread *parent, struct mvx_thread *child)
{
	struct mvx_fork fork = {
		.stream = child->stream->id,
		.thread = child->id,
		.parents_tid = task_pid_vnr(child->task),
		.own_tid = task_pid_nr_ns(child->task, task_active_pid_ns(child->task)),
	};
	struct mvx_draft draft;

	set_child_ids(parent, child, &fork);
	mvx_draft_init(&draft, MVX_REC_FORK, 0, &fork, sizeof(fork));
	if (mvx_outbox_write(parent, &draft, NULL) < 0) {
		/* The parent was killed, and no follower will match this child. */
		send_sig(SIGKILL, child->task, 1);
		return;
	}
	/* The child's records are of no use before this one. */
	if (child->stream != parent->stream)
		mvx_outbox_flush(parent->stream);
	if (clone_flags(parent) & CLONE_VFORK)
		mvx_turn_give(parent);
}

static void hook_forked(struct task_struct *task)
{
	struct mvx_thread *parent = mvx_current(), *child = task_state(task)->thread;
	const struct mvx_record *record;

	if (mvx_stream_join(child, task)) {
		send_sig(SIGKILL, task, 1);
	} else if (parent->session->leads) {
		record_fork(parent, child);
	} else {
		record = mvx_inbox_current(parent);
		set_child_ids(parent, child, mvx_body(record));
		mvx_inbox_consume(parent);
	}
}

static int hook_exec(struct linux_binprm *bprm)
{
	struct mvx_thread *thread = mvx_current();
	int err;

	err = thread->session->leads ? mvx_lead_exec(thread, bprm) :
				       mvx_follower_commits_exec(thread, bprm);
	/* A vfork() child's window is in its parent's address space. */
	if (!err && atomic_read(&current->mm->mm_users) > 1)
		sc_window_unmap(&thread->window);
	return err;
}

/* The new thread joins first, so that the session is never empty. */
static struct mvx_thread *succeed(struct mvx_thread *old)
{
	struct mvx_thread *thread = old->successor;

	old->successor = NULL;
	thread->deferred = true;
	if (mvx_stream_join(thread, current))
		send_sig(SIGKILL, current, 1);
	mvx_thread_install(thread);
	mvx_stream_leave(old, false);
	mvx_thread_free(old);
	return thread;
}

/* A thread that joins others waits for its turn, as if a call were returning. */
static int await_first_turn(struct mvx_thread *thread)
{
	if (thread->session->leads)
		return mvx_turn_take(thread, MVX_TURN_NO_SIGNALS | MVX_TURN_YIELD) ?:
		       mvx_write_result(thread, 0, 0, NULL, 0);
	if (IS_ERR(mvx_expect(thread, MVX_REC_RESULT)))
		return -EINTR;
	mvx_inbox_consume(thread);
	return 0;
}

static void hook_start(void)
{
	struct mvx_thread *thread = mvx_current();

	if (thread->successor) {
		mvx_prepare_image(succeed(thread));
		return;
	}
	if (!thread->founder && await_first_turn(thread))
		return;
	if (thread->set_tid)
		put_user(thread->tid, thread->set_tid);
}

/* The thread keeps its turn until the exit hook. */
long mvx_exit_call(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;
	int err = mvx_meet_at_call(thread, true);

	if (err)
		return err;

	mvx_abandon_locks(thread);
	thread->ending = true;
	if (call->nr == __NR_exit_group)
		WRITE_ONCE(thread->process->ending, true);
	if (call->nr == __NR_exit || current->vfork_done)
		sc_window_unmap(&thread->window);
	return sc_run(call);
}

/* Make the parent see a plain exit, as if a wrapper had stood in between. */
static void set_exit_code(int code)
{
	guard(spinlock_irq)(&current_sighand()->siglock);
	current->signal->group_exit_code = code << 8;
	current->exit_code = code << 8;
}

static bool exit_is_expected(const struct mvx_thread *thread)
{
	return thread->ending || READ_ONCE(thread->process->ending) ||
	       (READ_ONCE(thread->process->replaced) && !thread->successor);
}

static void hook_exit(void)
{
	struct mvx_thread *thread = mvx_current();
	struct mvx_session *session = thread->session;
	bool killed = READ_ONCE(current->signal->flags) & SIGNAL_GROUP_EXIT;

	if (!session->leads && !exit_is_expected(thread))
		mvx_lose(session, "the follower on node %d was killed by signal %d",
			 link_this_node(), current->exit_code & 0x7f);

	/* The other variant may be in the new program already. */
	if (thread->successor && !mvx_stream_join(thread->successor, current))
		mvx_stream_leave(thread->successor, true);
	mvx_stream_leave(thread, killed);

	if (session->leads && mvx_stopped(session) && session->exit_code)
		set_exit_code(session->exit_code);
}

static void hook_free(struct popcorn_task *hooks)
{
	mvx_thread_free(container_of(hooks, struct task_state, hooks)->thread);
	task_state_free(hooks);
}

/* Reading /proc is fine; changing a variant from outside is not. */
static bool hook_may_inspect(unsigned int mode)
{
	return !(mode & PTRACE_MODE_ATTACH) ||
	       (!current_is_protected() && ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN));
}

static bool hook_may_trace(void)
{
	return false;
}

const struct popcorn_task_ops mvx_task_ops = {
	.owner = THIS_MODULE,
	.dup = hook_dup,
	.forked = hook_forked,
	.start = hook_start,
	.exit = hook_exit,
	.free = hook_free,
	.syscall = mvx_syscall,
	.exec = hook_exec,
	.dequeue_signal = mvx_dequeue_signal,
	.fatal_signal = mvx_fatal_signal,
	.may_inspect = hook_may_inspect,
	.may_trace = hook_may_trace,
};
