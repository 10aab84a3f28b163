// SPDX-License-Identifier: GPL-2.0
/* Making a variant's child, with the leader's ids. */

#include <linux/uaccess.h>

#include "mvx/calls/clone.h"

/* Takes over the reference to @stream. */
int mvx_prepare_child(struct mvx_thread *parent, struct mvx_stream *stream, u32 id)
{
	u32 flags = mvx_clone_flags(parent);

	parent->child = mvx_thread_new(stream, flags & CLONE_THREAD ?
				       mvx_process_get(parent->process) :
				       mvx_process_fork(parent->process, flags & CLONE_VM), id);
	if (!parent->child)
		return -ENOMEM;
	parent->child->identity = parent->identity;
	parent->child->shares_memory = flags & CLONE_VM;
	if (flags & CLONE_NEWUSER)
		parent->child->identity.settled = false;
	if (flags & CLONE_CHILD_SETTID)
		parent->child->set_tid = u64_to_user_ptr(parent->call.args[CLONE_ARG_CHILD_TID]);
	return 0;
}

long mvx_run_clone(struct mvx_thread *parent, u32 flags)
{
	u64 args[SC_MAX_ARGS];
	long ret;

	memcpy(args, parent->call.run_args, sizeof(args));
	args[CLONE_ARG_FLAGS] = flags;
	ret = sc_native(parent->call.nr, args);
	/* Still there only if the clone failed early. */
	mvx_thread_free(parent->child);
	parent->child = NULL;
	return ret;
}

void mvx_set_child_ids(struct mvx_thread *parent, struct mvx_thread *child,
		       const struct mvx_fork *fork)
{
	child->tid = fork->own_tid;
	if (child->process != parent->process)
		child->process->pid = fork->own_tid;
	/* As in a native clone, a bad address is ignored. */
	if (mvx_clone_flags(parent) & CLONE_PARENT_SETTID)
		put_user(fork->parents_tid, mvx_parent_tid(parent));
	else if (mvx_clone_flags(parent) & CLONE_PIDFD)
		put_user(fork->pidfd, mvx_parent_tid(parent));
}
