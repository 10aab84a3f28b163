// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's own ids. C leaves the order of a function's arguments open, and GCC
 * evaluates f(getuid(), getgid()) forwards on one ISA and backwards on the other.
 * So each variant answers these calls by itself, from what the leader last said.
 */

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "mvx/arbiter.h"
#include "mvx/calls/identity.h"
#include "mvx/follower/inbox.h"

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

/* In a RESULT of its own, after the call's. */
static int share_identity(struct mvx_thread *thread)
{
	struct sc_bytes outputs[SC_MAX_OUTPUTS] = {
		{ &thread->identity, sizeof(thread->identity) }
	};
	const struct mvx_record *record;
	const struct mvx_result *result;

	if (thread->session->leads) {
		mvx_identity_of(&thread->identity, current_cred());
		return mvx_write_result(thread, 0, 0, outputs, 1);
	}

	record = mvx_expect(thread, MVX_REC_RESULT);
	if (IS_ERR(record))
		return PTR_ERR(record);
	result = mvx_body(record);
	if (result->nr_outputs != 1 || result->len[0] != sizeof(thread->identity))
		return mvx_out_of_step(thread);
	mvx_read_outputs(record, outputs);
	memcpy(&thread->identity, outputs[0].data, sizeof(thread->identity));
	mvx_inbox_consume(thread);
	return 0;
}

/* Returns whether the thread's call reads or changes its ids, and has run. */
bool mvx_identity_call(struct mvx_thread *thread, long *ret)
{
	const struct mvx_identity *identity = &thread->identity;

	switch (thread->call.nr) {
	case __NR_getpid:
		*ret = thread->process->pid;
		return true;
	case __NR_gettid:
		*ret = thread->tid;
		return true;
	case __NR_getuid:
		*ret = identity->uid;
		return identity->settled;
	case __NR_geteuid:
		*ret = identity->euid;
		return identity->settled;
	case __NR_getgid:
		*ret = identity->gid;
		return identity->settled;
	case __NR_getegid:
		*ret = identity->egid;
		return identity->settled;
	case __NR_setuid:
	case __NR_setgid:
	case __NR_setreuid:
	case __NR_setregid:
	case __NR_setresuid:
	case __NR_setresgid:
	case __NR_unshare:
	case __NR_setns:
		*ret = mvx_compared_call(thread) ?: share_identity(thread);
		return true;
	default:
		return false;
	}
}
