// SPDX-License-Identifier: GPL-2.0
/*
 * A leader's exec. The follower is told the binary that the leader ended up with,
 * after scripts, and must be about to run its own before the leader commits. So
 * an exec that cannot be protected fails, and the old program goes on.
 *
 * A session starts the same way, from a thread that has no past.
 */

#include <linux/binfmts.h>
#include <linux/fs_struct.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/popcorn_pool.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/peers.h"
#include "link/nodes.h"
#include "mvx/arbiter.h"
#include "mvx/calls/identity.h"
#include "mvx/leader/outbox.h"
#include "mvx/mvx.h"
#include "mvx/signal.h"

struct exec_draft {
	struct mvx_exec body;
	const char *text[MVX_NR_EXEC_PIECES];
	char directory[PATH_MAX];
	char file[PATH_MAX];
	char strings[];
};

static __printf(1, 2) int refuse(const char *fmt, ...)
{
	struct event_subject subject;
	struct va_format text;
	va_list args;

	event_subject_of(&subject, current);
	va_start(args, fmt);
	text = (struct va_format){ .fmt = fmt, .va = &args };
	event_end(event_begin("start-failed", &subject, "%pV", &text));
	va_end(args);
	return -EREMOTEIO;
}

/* A path that cannot be named leaves the follower with the other choices. */
static const char *name_path(const struct path *path, char *buffer)
{
	const char *name = d_path(path, buffer, PATH_MAX);

	return IS_ERR(name) ? "" : name;
}

static struct exec_draft *draft_new(const char *name, size_t strings_len)
{
	struct exec_draft *draft;
	struct path directory;

	draft = kvzalloc(struct_size(draft, strings, strings_len), GFP_KERNEL_ACCOUNT);
	if (!draft)
		return NULL;

	get_fs_pwd(current->fs, &directory);
	draft->text[MVX_EXEC_DIRECTORY] = name_path(&directory, draft->directory);
	path_put(&directory);
	/* These name a descriptor or a process, which the follower lacks. */
	draft->text[MVX_EXEC_NAME] = strstarts(name, "/proc/") ||
				     strstarts(name, "/dev/") ||
				     strlen(name) >= PATH_MAX ? "" : name;
	draft->text[MVX_EXEC_FILE] = "";
	draft->text[MVX_EXEC_STRINGS] = draft->strings;
	draft->body.len[MVX_EXEC_STRINGS] = strings_len;
	draft->body.stack_limit = rlimit(RLIMIT_STACK);
	return draft;
}

/* They are on the new stack, which the process cannot reach yet. */
static int read_strings(struct linux_binprm *bprm, char *to)
{
	unsigned long address = bprm->p;
	struct page *page;
	size_t len;
	long got;

	guard(rwsem_read)(&bprm->mm->mmap_lock);
	for (; address < bprm->exec; address += len, to += len) {
		got = get_user_pages_remote(bprm->mm, address, 1, 0, &page, NULL);
		if (got != 1)
			return got < 0 ? got : -EFAULT;
		len = min(bprm->exec - address, PAGE_SIZE - offset_in_page(address));
		memcpy_from_page(to, page, offset_in_page(address), len);
		put_page(page);
	}
	return 0;
}

/* What the new program can learn without a compared call. */
static void describe_process(struct mvx_exec *exec, const struct linux_binprm *bprm)
{
	int signr;

	exec->tid = task_tgid_vnr(current);
	exec->secure = bprm->secureexec;
	exec->isolate = mm_is_pooled(bprm->mm);
	mvx_identity_of(&exec->identity, bprm->cred);
	exec->argc = bprm->argc;
	exec->envc = bprm->envc;
	exec->blocked = current->blocked.sig[0];
	for (signr = 1; signr <= _NSIG; signr++)
		if (current_sighand()->action[signr - 1].sa.sa_handler == SIG_IGN)
			exec->ignored |= sigmask(signr);
}

/* Returns 0, -EINTR, or the follower's error as a positive number. */
static int ask_follower(struct mvx_thread *thread, struct exec_draft *exec, u32 flags)
{
	struct mvx_outbox *out = &thread->stream->out;
	struct mvx_draft draft;
	s64 position;
	int i;

	mvx_draft_init(&draft, MVX_REC_EXEC, MVX_WAITED | flags, &exec->body,
		       sizeof(exec->body));
	for (i = 0; i < MVX_NR_EXEC_PIECES; i++) {
		if (i != MVX_EXEC_STRINGS)
			exec->body.len[i] = strlen(exec->text[i]) + 1;
		mvx_draft_add(&draft, exec->text[i], exec->body.len[i]);
	}

	/* Nothing else can be waiting for an answer: the thread has the turn. */
	out->exec_error = 0;
	position = mvx_outbox_write(thread, &draft, NULL);
	if (position < 0)
		return position;
	return mvx_outbox_wait(thread->stream, position) ?: out->exec_error;
}

static int refuse_for_follower(const struct mvx_stream *stream, const char *name, int err)
{
	const struct link *link = stream->session->links[stream->out.exec_refuser];
	const char *isa = link_isa_name(link_isa(link));
	int node = link_node(link);

	switch (err) {
	case ENOENT:
		return refuse("%s is missing on node %d (%s); install it there",
			      name, node, isa);
	case EACCES:
		return refuse("the popcorn user may not run %s on node %d (%s); check its permissions there",
			      name, node, isa);
	case ENOEXEC:
		return refuse("%s on node %d is not a program for %s; install one as that or with _%s appended",
			      name, node, isa, isa);
	default:
		return refuse("node %d (%s) cannot run %s (%pe)", node, isa, name, ERR_PTR(-err));
	}
}

/* The exec hook of a leader. */
int mvx_lead_exec(struct mvx_thread *thread, struct linux_binprm *bprm)
{
	struct mvx_session *session = thread->session;
	size_t strings_len = bprm->exec - bprm->p;
	struct exec_draft *exec __free(kvfree) = NULL;
	struct mvx_thread *successor;
	bool cannot_retreat;
	u32 id;
	int err;

	if (!mvx_is_native_image(bprm))
		return refuse("%s is not a 64-bit program, so it cannot be protected",
			      bprm->interp);
	if (strings_len > SC_MAX_EXEC_STRINGS)
		return -E2BIG;

	exec = draft_new(bprm->interp, strings_len);
	if (!exec)
		return -ENOMEM;
	err = read_strings(bprm, exec->strings);
	if (err)
		return err;
	exec->text[MVX_EXEC_FILE] = name_path(&bprm->file->f_path, exec->file);
	describe_process(&exec->body, bprm);

	/* A follower that has gone ahead cannot come back if another fails. */
	cannot_retreat = session->nr_links > 1 && !READ_ONCE(session->starting);
	err = cannot_retreat ? ask_follower(thread, exec, MVX_DRY_RUN) : 0;
	if (err)
		return err < 0 ? err : refuse_for_follower(thread->stream, bprm->interp, err);

	id = mvx_new_id(session);
	exec->body.stream = id;
	exec->body.thread = id;
	successor = mvx_thread_new(mvx_stream_new(session, id),
				   mvx_process_new(thread->process), id);
	if (!successor)
		return -ENOMEM;
	successor->image = exec->body;

	/* Kept if the thread is killed meanwhile: the follower may go ahead. */
	thread->successor = successor;
	err = ask_follower(thread, exec, 0);
	if (err <= 0)
		return err;
	thread->successor = NULL;
	mvx_thread_free(successor);
	if (cannot_retreat)
		mvx_lose_peer(session, session->links[thread->stream->out.exec_refuser],
			      "a follower could not start %s after it had agreed to (%pe)",
			      bprm->interp, ERR_PTR(-err));
	return refuse_for_follower(thread->stream, bprm->interp, err);
}

/* With every one of @followers, or else with a peer that is picked. */
static struct mvx_session *lead(unsigned long followers, u32 timeout_ms, bool probing)
{
	struct mvx_session *session = ERR_PTR(-ENOLINK);
	struct link *links[MVX_MAX_FOLLOWERS];
	unsigned int node, count = 0;

	if (hweight_long(followers) > MVX_MAX_FOLLOWERS)
		return ERR_PTR(-E2BIG);
	if (!followers) {
		links[0] = peers_pick();
		count = !!links[0];
	}
	for_each_set_bit(node, &followers, POPCORN_MAX_NODES) {
		links[count] = link_get(node);
		count += !!links[count];
	}
	if (count && count >= hweight_long(followers))
		session = mvx_session_lead(links, count, timeout_ms, probing);
	while (count)
		link_put(links[--count]);
	return session;
}

/* A session and its first thread, which is current but is not installed. */
static struct mvx_thread *first_thread(const struct task_settings *settings, bool probing)
{
	struct mvx_session *session = lead(settings->followers, settings->timeout_ms, probing);
	struct mvx_thread *thread;

	if (IS_ERR(session))
		return ERR_CAST(session);
	session->options = settings->options;

	thread = mvx_thread_new(mvx_stream_new(session, MVX_FIRST_ID),
				mvx_process_new(NULL), MVX_FIRST_ID);
	if (thread) {
		thread->process->policy = settings->policy;
		/* On failure the session has stopped, which the exec will find. */
		mvx_stream_join(thread, current);
	} else {
		mvx_stop_quietly(session);
	}
	mvx_session_put(session);
	return thread ?: ERR_PTR(-ENOMEM);
}

static void abandon(struct mvx_thread *thread)
{
	mvx_stop_quietly(thread->session);
	mvx_stream_leave(thread, false);
	mvx_thread_free(thread);
}

/* From here on, stopping the session kills its processes. */
static bool commit(struct mvx_session *session)
{
	guard(mutex)(&session->lock);
	WRITE_ONCE(session->starting, session->stopped);
	return !session->stopped;
}

/* Only an administrator may trace a variant, however early it attached. */
static bool has_untrusted_tracer(void)
{
	const struct cred *tracer;

	guard(rcu)();
	tracer = rcu_dereference(current->ptracer_cred);
	return tracer && !(tracer->user_ns == &init_user_ns &&
			   cap_raised(tracer->cap_effective, CAP_SYS_ADMIN));
}

static int refuse_for_no_peer(u32 followers)
{
	char reason[PEERS_EXPLANATION_SIZE];

	peers_explain_offline(followers & ~link_online_nodes() ?: followers, reason,
			      sizeof(reason));
	refuse("%s: %s", hweight32(followers) > 1 ? "a follower's node is offline" :
						    "no peer is online", reason);
	return -ENOLINK;
}

/* The exec hook of a task that has asked for MVX. */
int mvx_start(struct linux_binprm *bprm)
{
	struct task_settings settings = task_settings(current);
	struct mvx_thread *thread;
	int err;

	if (has_untrusted_tracer())
		return refuse("tracing a protected program needs CAP_SYS_ADMIN");

	thread = first_thread(&settings, false);
	if (thread == ERR_PTR(-ENOLINK))
		return refuse_for_no_peer(settings.followers);
	if (IS_ERR(thread))
		return refuse("cannot start a session (%pe)", thread);
	strscpy(thread->session->subject.comm, kbasename(bprm->filename));

	err = mvx_lead_exec(thread, bprm);
	if (!err && commit(thread->session)) {
		thread->successor->process->first = true;
		mvx_thread_install(thread);
		return 0;
	}
	/* Whoever stopped the session has said why. */
	if (mvx_stopped(thread->session))
		err = -EREMOTEIO;
	abandon(thread);
	return err;
}

/**
 * mvx_probe - find out whether a follower could start, without running anything
 * @path: the program.
 * @followers: as in &struct popcorn_mvx_options.
 *
 * Return: 0; the follower's error, as a positive number, which is ESRCH if its
 * node has no popcornd; -ENOLINK without a peer; -ETIMEDOUT if the peer made no
 * follower; or another local error.
 */
int mvx_probe(const char *path, u32 followers)
{
	struct task_settings settings = { .followers = followers };
	struct exec_draft *exec __free(kvfree) = draft_new(path, 1);
	struct mvx_thread *thread;
	int err;

	if (!exec)
		return -ENOMEM;
	exec->body.argc = 1;
	thread = first_thread(&settings, true);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	err = ask_follower(thread, exec, MVX_DRY_RUN);
	if (err < 0 && mvx_stopped(thread->session))
		err = thread->session->no_daemon ? ESRCH : -ETIMEDOUT;
	abandon(thread);
	return err;
}
