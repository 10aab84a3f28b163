// SPDX-License-Identifier: GPL-2.0
/*
 * seccomp filters and Landlock rules confine the leader, which alone touches the world.
 * A call that Landlock refuses has a result like any other. One that a filter stops never
 * reaches the module, and may be one that each variant makes for itself. So the leader
 * records a denial, and the follower's next call of that description fares the same.
 */

#include <linux/compat.h>
#include <linux/jhash.h>

#include "mvx/call.h"
#include "mvx/calls/sandbox.h"
#include "syscall/abi/abi.h"

long mvx_confine(struct mvx_thread *thread)
{
	long ret = mvx_compared_call(thread);

	thread->process->confined |= !ret;
	return ret;
}

/* Of what a filter can see, the integers are the same in every variant. */
static u32 signature_of(const struct sc_call *call)
{
	u32 words[SC_MAX_ARGS] = {};

	for (int i = 0; i < SC_MAX_ARGS; i++) {
		const struct sc_arg *arg = &call->row->args[i];

		if (arg->kind == SC_OFLAGS)
			words[i] = sc_oflags_pack(call->args[i] & ~O_LARGEFILE);
		else if ((arg->kind == SC_INT && !arg->access) || arg->kind == SC_MSG_FLAGS ||
			 arg->kind == SC_FD)
			words[i] = call->args[i];
		/* A length may differ a little, as that of a thread's stack does. */
		else if (arg->kind == SC_LONG && (call->row->flags & SC_REMAPS))
			words[i] = fls64(call->args[i]);
	}
	return jhash2(words, SC_MAX_ARGS, jhash(call->row->name, strlen(call->row->name), 0));
}

/* Decodes the thread's call. All that have no row look alike. */
struct mvx_denial mvx_describe_call(struct mvx_thread *thread, struct pt_regs *regs, int nr)
{
	struct sc_call *call = &thread->call;

	if (in_compat_syscall() || sc_decode(call, regs, nr) || !call->row) {
		call->row = NULL;
		return (struct mvx_denial){};
	}
	return (struct mvx_denial){ sc_call_id(call->nr), signature_of(call) };
}

/* The dynamic loader's attempts at one library differ in number and in their directories. */
struct mvx_denial mvx_describe_library(const char *path)
{
	const char *name = kbasename(path);

	return (struct mvx_denial){ MVX_CALL_LIBRARY, jhash(name, strlen(name), 0) };
}
