// SPDX-License-Identifier: GPL-2.0
/* Calls on the lifetime and the limits of processes and threads. */

#include <linux/kcmp.h>
#include <linux/resource.h>
#include <linux/seccomp.h>
#include <linux/times.h>

#include "syscall/rows/rows.h"

#define SIDE_DOOR	"it reaches into another process unchecked"

enum { GET_LIMIT, SET_LIMIT, SET_MEMORY_LIMIT };

/* Local calls fail, and the stack ends, where these limits say. */
static u64 kind_of_limit(u32 resource)
{
	if (resource == RLIMIT_AS || resource == RLIMIT_DATA || resource == RLIMIT_STACK)
		return SET_MEMORY_LIMIT;
	return SET_LIMIT;
}

static u64 by_resource(const u64 *args)
{
	return kind_of_limit(args[0]);
}

/* A pid means nothing on another node, so only 0 can be mirrored. */
static u64 by_prlimit_use(const u64 *args)
{
	if (!args[2])
		return GET_LIMIT;
	return (u32)args[0] ? SET_LIMIT : kind_of_limit(args[1]);
}

static const struct sc_row setrlimit_commands[] = {
	ROW("default", SET_LIMIT, OUTPUT, SC_GRANTS, INT, IN(struct rlimit)),
	ROW("memory", SET_MEMORY_LIMIT, OUTPUT, SC_GRANTS | SC_MIRRORED, INT, IN(struct rlimit)),
	{}
};

static const struct sc_row prlimit_commands[] = {
	ROW("get", GET_LIMIT, INPUT, SC_QUERY,
	    INT, INT, IN(struct rlimit64), OUT(struct rlimit64)),
	ROW("set", SET_LIMIT, OUTPUT, SC_GRANTS,
	    INT, INT, IN(struct rlimit64), OUT(struct rlimit64)),
	ROW("memory", SET_MEMORY_LIMIT, OUTPUT, SC_GRANTS | SC_MIRRORED,
	    INT, INT, IN(struct rlimit64), OUT(struct rlimit64)),
	{}
};

static const struct sc_row robust_list_commands[] = {
	ROW("self", 0, LOCAL, 0),
	{}
};

static const struct sc_row personality_commands[] = {
	ROW("query", U32_MAX, INPUT, 0, INT),
	{}
};

static const struct sc_row kcmp_commands[] = {
	COMMAND(KCMP_FILE, INPUT, 0, INT, INT, INT, FD, FD),
	COMMAND(KCMP_VM, INPUT, 0, INT, INT, INT),
	COMMAND(KCMP_FILES, INPUT, 0, INT, INT, INT),
	COMMAND(KCMP_FS, INPUT, 0, INT, INT, INT),
	COMMAND(KCMP_SIGHAND, INPUT, 0, INT, INT, INT),
	{}
};

#define WITH_LISTENER	(BIT_ULL(32) | SECCOMP_SET_MODE_FILTER)

/* Libraries probe for a flag with no filter at all. */
static u64 by_seccomp_use(const u64 *args)
{
	bool listens = (u32)args[0] == SECCOMP_SET_MODE_FILTER && args[2] &&
		       (args[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER);

	return listens ? WITH_LISTENER : (u32)args[0];
}

/* A filter is written for the call numbers of one ISA, so only the leader's is read. */
static const struct sc_row seccomp_commands[] = {
	COMMAND(SECCOMP_SET_MODE_STRICT, CONTROL, SC_ATOMIC | DOES(CONFINE), INT, INT, ADDRESS),
	COMMAND(SECCOMP_SET_MODE_FILTER, CONTROL, SC_ATOMIC | DOES(CONFINE), INT, INT, ADDRESS),
	COMMAND(SECCOMP_GET_ACTION_AVAIL, INPUT, 0, INT, INT, IN(u32)),
	COMMAND(SECCOMP_GET_NOTIF_SIZES, INPUT, 0, INT, INT, OUT(struct seccomp_notif_sizes)),
	REFUSAL("listener", WITH_LISTENER, EINVAL, 0,
		"a listener would get one variant's call numbers and addresses"),
	{}
};

const struct sc_row sc_process_rows[] = {
	CALL(clone, CONTROL, SC_ATOMIC | SC_REMAPS | DOES(CLONE),
	     INT, PRIVATE, PRIVATE, PRIVATE, PRIVATE),
	CALL(execve, CONTROL, SC_ATOMIC | DOES(EXEC), PATH, STRINGS, STRINGS),
	CALL(execveat, CONTROL, SC_ATOMIC | DOES(EXEC), FD, PATH, STRINGS, STRINGS, INT),
	CALL(exit, CONTROL, SC_ATOMIC | DOES(EXIT), INT),
	CALL(exit_group, CONTROL, SC_ATOMIC | DOES(EXIT_GROUP), INT),
	CALL(wait4, INPUT, SC_SLEEPS | SC_QUERY | DOES(REAP),
	     INT, OUT_IF(int, SC_ON_POSITIVE), INT, OUT_IF(struct rusage, SC_ON_POSITIVE)),
	CALL(waitid, INPUT, SC_SLEEPS, INT, INT, OUT_SIGINFO, INT, OUT(struct rusage)),
	CALL(pidfd_open, INPUT, 0, INT, INT),
	MULTIPLEX(kcmp, EINVAL, by_arg2, kcmp_commands),
	CALL(unshare, CONTROL, DOES(SET_ID), INT),
	CALL(setns, CONTROL, DOES(SET_ID), FD, INT),

	CALL(set_tid_address, LOCAL, DOES(SET_TID)),
	LOCAL(set_robust_list),
	MULTIPLEX(get_robust_list, EPERM, by_arg0, robust_list_commands),
	MULTIPLEX(personality, EINVAL, by_arg0, personality_commands),

	CALL(getrlimit, INPUT, SC_QUERY, INT, OUT(struct rlimit)),
	MULTIPLEX(setrlimit, EINVAL, by_resource, setrlimit_commands),
	MULTIPLEX(prlimit64, EINVAL, by_prlimit_use, prlimit_commands),
	CALL(getrusage, INPUT, SC_QUERY, INT, OUT(struct rusage)),
	CALL(times, INPUT, SC_QUERY, OUT(struct tms)),

	REFUSE(rseq, ENOSYS, SC_QUIET, "the kernel would write to memory between calls"),
	REFUSE(clone3, ENOSYS, SC_QUIET | SC_REMAPS | DOES(CLONE),
	       "only one ISA's libc tries it; both fall back to clone"),
	MULTIPLEX(seccomp, EINVAL, by_seccomp_use, seccomp_commands),
	REFUSE(ptrace, EPERM, 0, SIDE_DOOR),
	REFUSE(process_vm_readv, EPERM, 0, SIDE_DOOR),
	REFUSE(process_vm_writev, EPERM, 0, SIDE_DOOR),
	REFUSE(process_madvise, EPERM, 0, SIDE_DOOR),
	REFUSE(process_mrelease, EPERM, 0, SIDE_DOOR),
	REFUSE(pidfd_getfd, EPERM, 0, SIDE_DOOR),
	{}
};
