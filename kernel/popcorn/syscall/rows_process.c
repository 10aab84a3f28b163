// SPDX-License-Identifier: GPL-2.0
/* Calls on processes, threads and their identities. */

#include "rows.h"

const struct sc_row sc_process_rows[] = {
	CALL(clone, CONTROL, SC_ATOMIC, INT, PRIVATE, PRIVATE, PRIVATE, PRIVATE),
	CALL(execve, CONTROL, SC_ATOMIC, PATH, STRINGS, STRINGS),
	CALL(execveat, CONTROL, SC_ATOMIC, FD, PATH, STRINGS, STRINGS, INT),
	CALL(exit, CONTROL, SC_ATOMIC, INT),
	CALL(exit_group, CONTROL, SC_ATOMIC, INT),
	LOCAL(set_tid_address),
	LOCAL(set_robust_list),
	LOCAL(rt_sigaction),
	LOCAL(rt_sigprocmask),
	LOCAL(rt_sigreturn),
	REFUSE(rseq, ENOSYS, SC_QUIET, "the kernel would write to memory between calls"),
	REFUSE(clone3, ENOSYS, SC_QUIET, "only one ISA's libc tries it; both fall back to clone"),
	{}
};
