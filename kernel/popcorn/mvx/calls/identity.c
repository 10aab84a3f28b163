// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's own ids. C leaves the order of a function's arguments open, and GCC
 * evaluates f(getuid(), getgid()) forwards on one ISA and backwards on the other.
 * So each variant answers these calls by itself, from what the leader last said.
 */

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "mvx/call.h"
#include "mvx/calls/identity.h"

void mvx_identity_of(struct mvx_identity *identity, const struct cred *cred)
{
	*identity = (struct mvx_identity){
		.uid = from_kuid_munged(cred->user_ns, cred->uid),
		.euid = from_kuid_munged(cred->user_ns, cred->euid),
		.gid = from_kgid_munged(cred->user_ns, cred->gid),
		.egid = from_kgid_munged(cred->user_ns, cred->egid),
		.settled = cred->user_ns == &init_user_ns,
	};
}

static long read_identity(struct mvx_thread *thread, void *identity)
{
	mvx_identity_of(identity, current_cred());
	return 0;
}

long mvx_set_id(struct mvx_thread *thread)
{
	return mvx_compared_call(thread) ?:
	       mvx_share(thread, read_identity, &thread->identity, sizeof(thread->identity));
}

long mvx_get_id(struct mvx_thread *thread)
{
	const struct mvx_identity *identity = &thread->identity;
	int nr = thread->call.nr;

	if (nr == __NR_getpid)
		return thread->process->pid;
	if (nr == __NR_gettid)
		return thread->tid;
	if (!identity->settled)
		return mvx_compared_call(thread);
	switch (nr) {
	case __NR_getuid:
		return identity->uid;
	case __NR_geteuid:
		return identity->euid;
	case __NR_getgid:
		return identity->gid;
	default:
		return identity->egid;
	}
}

long mvx_set_tid_address(struct mvx_thread *thread)
{
	sc_native(thread->call.nr, thread->call.args);
	return thread->tid;
}
