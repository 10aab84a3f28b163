// SPDX-License-Identifier: GPL-2.0
/* A follower's exec: this node's build of the leader's binary, on its arguments. */

#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "core/launch.h"
#include "mvx/calls/futex.h"
#include "mvx/follower/inbox.h"
#include "mvx/follower/process/exec.h"
#include "mvx/follower/share/view.h"
#include "mvx/image/image.h"
#include "mvx/lifetime.h"
#include "mvx/tolerate/triplet.h"
#include "syscall/native.h"

/* How the exec hook ends a dry run that would have worked. */
#define WOULD_HAVE_RUN	(-ECANCELED)

/* The directory, and two names with and without a suffix */
#define MAX_PATHS	5

/* The arguments of execve(), in the window. @path is worked on, and @passed is a copy. */
struct exec_args {
	char *path;
	char *passed;
	void __user **argv;
	void __user **envp;
};

static int lay_out(struct sc_window *window, const struct mvx_exec *exec,
		   const struct sc_bytes *strings, struct exec_args *args)
{
	struct sc_area *area = &window->in;
	void __user **slot;
	char *text;
	u32 i;

	sc_window_reset(window);
	text = sc_area_take(area, strings->len, 1);
	args->path = sc_area_take(area, PATH_MAX, 1);
	args->passed = sc_area_take(area, PATH_MAX + MAX_PATHS, 1);
	args->argv = sc_area_take(area, array_size(exec->argc + exec->envc + 2,
						   sizeof(*slot)), sizeof(*slot));
	if (!args->argv)
		return -ENOBUFS;
	args->envp = args->argv + exec->argc + 1;

	memcpy(text, strings->data, strings->len);
	for (i = 0; i < exec->argc + exec->envc; i++, text += strlen(text) + 1) {
		slot = i < exec->argc ? &args->argv[i] : &args->envp[i - exec->argc];
		*slot = sc_area_user(area, text);
	}
	args->argv[exec->argc] = NULL;
	args->envp[exec->envc] = NULL;
	return 0;
}

/* Within a system call, audit takes a path at a known address for the one that it saw there. */
static uintptr_t pass_path(struct mvx_thread *thread, struct exec_args *args, const char *path)
{
	strscpy(++args->passed, path, PATH_MAX);
	return (uintptr_t)sc_area_user(&thread->window.in, args->passed);
}

static long exec_path(struct mvx_thread *thread, struct exec_args *args)
{
	const struct sc_area *area = &thread->window.in;

	return sc_execve(pass_path(thread, args, args->path),
			 (uintptr_t)sc_area_user(area, args->argv),
			 (uintptr_t)sc_area_user(area, args->envp));
}

/* The length of @path without the suffix of one binary of a pair. */
static int without_suffix(const char *path, int len, enum link_isa isa)
{
	const char *name = link_isa_name(isa);
	int start = len - strlen(name) - 1;

	return start > 0 && path[start] == '_' && !strcmp(path + start + 1, name) ?
	       start : len;
}

/* NAME_ISA where that exists, else NAME. */
static long exec_by_name(struct mvx_thread *thread, const char *name, struct exec_args *args)
{
	const char *isa = link_isa_name(LINK_THIS_ISA);
	long err;
	int len;

	if (!*name)
		return -ENOENT;
	len = mvx_path_for_this_isa(args->path, PATH_MAX - strlen(isa) - 1, name);
	if (len < 0)
		return len;
	len = without_suffix(args->path, len, link_isa(thread->session->links[0]));

	sprintf(args->path + len, "_%s", isa);
	err = exec_path(thread, args);
	if (err != -ENOENT && err != -ENAMETOOLONG)
		return err;
	args->path[len] = '\0';
	return exec_path(thread, args);
}

static long try_names(struct mvx_thread *thread, const struct sc_bytes *pieces,
		      struct exec_args *args)
{
	const char *name = pieces[MVX_EXEC_NAME].data;
	long err;

	/* This also serves a later dlopen() of a relative path. */
	err = sc_chdir(pass_path(thread, args, pieces[MVX_EXEC_DIRECTORY].data));
	if (!err || *name == '/')
		err = exec_by_name(thread, name, args);
	if (err == -ENOENT)
		err = exec_by_name(thread, pieces[MVX_EXEC_FILE].data, args);
	return err;
}

/* It decides where the kernel puts the mappings, and how deep a program may go. */
static void set_stack_limit(unsigned long limit)
{
	task_lock(current->group_leader);
	current->signal->rlim[RLIMIT_STACK] = (struct rlimit){ limit, RLIM_INFINITY };
	task_unlock(current->group_leader);
}

/*
 * Act on an EXEC record. Returns 0 if the thread has left the old program, and
 * must not be used any more. Otherwise the leader has been told why not.
 */
int mvx_follow_exec(struct mvx_thread *thread, const struct mvx_record *record)
{
	const struct mvx_exec *exec = mvx_body(record);
	struct sc_bytes pieces[MVX_NR_EXEC_PIECES];
	struct sc_window *window = &thread->window;
	struct exec_args args;
	int err;

	mvx_read_exec(record, pieces);
	err = lay_out(window, exec, &pieces[MVX_EXEC_STRINGS], &args);
	if (err)
		err = sc_window_grow(window) ?:
		      lay_out(window, exec, &pieces[MVX_EXEC_STRINGS], &args);
	if (!err) {
		set_stack_limit(exec->stack_limit);
		err = task_set_isolate(exec->isolate) ?: try_names(thread, pieces, &args);
	}
	if (mvx_current() != thread || thread->successor)
		return 0;
	mvx_inbox_answer(thread, err == WOULD_HAVE_RUN ? 0 : -err);
	return err;
}

/* The exec hook of a follower: nothing can stop this exec now, so say so. */
int mvx_follower_commits_exec(struct linux_binprm *bprm)
{
	struct mvx_thread *thread = mvx_current();
	const struct mvx_record *record = mvx_inbox_current(thread);
	const struct mvx_exec *exec = mvx_body(record);
	struct sc_bytes pieces[MVX_NR_EXEC_PIECES];
	struct mvx_thread *successor;

	if (!mvx_is_native_image(bprm))
		return -ENOEXEC;
	if (record->flags & MVX_DRY_RUN)
		return WOULD_HAVE_RUN;

	successor = mvx_thread_new(mvx_stream_obtain(thread->session, exec->stream),
				   mvx_process_new(thread->process), exec->thread);
	if (!successor)
		return -ENOMEM;
	mvx_read_exec(record, pieces);
	successor->exec_name = kstrdup(pieces[MVX_EXEC_GIVEN].data, GFP_KERNEL_ACCOUNT);
	if (!successor->exec_name) {
		mvx_thread_free(successor);
		return -ENOMEM;
	}
	successor->image = *exec;
	thread->successor = successor;
	thread->leaving = true;
	mvx_abandon_robust_locks(thread);
	/* The exec kills the other threads. */
	WRITE_ONCE(thread->process->replaced, true);
	mvx_inbox_consume(thread);
	mvx_exec_committed(thread);
	return 0;
}

static long become_follower(struct mvx_session *session)
{
	const struct mvx_record *record;
	struct mvx_thread *thread;

	if (task_state_ensure(current))
		return -ENOMEM;
	thread = mvx_thread_new(mvx_stream_obtain(session, MVX_FIRST_ID),
				mvx_process_new(NULL), MVX_FIRST_ID);
	if (!thread)
		return -ENOMEM;
	mvx_thread_install(thread);

	if (!mvx_enter_stream(thread, current)) {
		record = mvx_expect(thread, MVX_REC_EXEC);
		if (!IS_ERR(record) && !mvx_follow_exec(thread, record))
			return 0;
		/* The leader ends the session once it has read the answer. */
		mvx_next_record(thread, MAX_SCHEDULE_TIMEOUT);
	}
	/* This task is a variant now, with no program to run. */
	send_sig(SIGKILL, current, 1);
	return -EINTR;
}

static void launch_abandoned(void *context, int err)
{
	struct mvx_session *session = context;

	session->no_daemon = err == -ENOENT;
	if (session->no_daemon)
		mvx_lose(session, "popcornd is not running on node %d; start it there",
			 link_this_node());
	else if (err)
		mvx_lose(session, "popcornd on node %d could not start a follower (%pe)",
			 link_this_node(), ERR_PTR(err));
	mvx_session_put(session);
}

static long launch_entered(void *context)
{
	long err = become_follower(context);

	launch_abandoned(context, err == -ENOMEM ? err : 0);
	return err;
}

static bool launch_can_wait(void *context, unsigned long away)
{
	const struct mvx_session *session = context;

	return !mvx_stopped(session) && !session->probing && away < session->timeout;
}

static const struct launch_ops launch_ops = {
	.enter = launch_entered,
	.abandon = launch_abandoned,
	.can_wait = launch_can_wait,
};

void mvx_launch_follower(struct mvx_session *session)
{
	int err;

	kref_get(&session->ref);
	err = launch_request(&launch_ops, session);
	if (err)
		launch_abandoned(session, err);
}
