// SPDX-License-Identifier: GPL-2.0
/*
 * The commands of prctl(). libc passes all five registers whatever the caller
 * set, so a row lists only those that the kernel looks at.
 */

#include <linux/prctl.h>
#include <linux/sched.h>

#include "syscall/rows/rows.h"

#define PRCTL(cmd, cls, ...)	ROW(#cmd, cmd, cls, 0, INT, __VA_ARGS__)
/* For commands that insist on zeroes in the registers they do not use. */
#define STRICT_PRCTL(cmd, cls)	ROW(#cmd, cmd, cls, 0, INT, LONG, LONG, LONG, LONG)

static const struct sc_row commands[] = {
	PRCTL(PR_GET_NAME, INPUT, OUT(char[TASK_COMM_LEN])),
	PRCTL(PR_SET_NAME, OUTPUT, STRING(TASK_COMM_LEN - 1)),
	PRCTL(PR_GET_PDEATHSIG, INPUT, OUT(int)),
	PRCTL(PR_SET_PDEATHSIG, OUTPUT, LONG),
	PRCTL(PR_GET_CHILD_SUBREAPER, INPUT, OUT(int)),
	PRCTL(PR_SET_CHILD_SUBREAPER, OUTPUT, LONG),
	PRCTL(PR_GET_TIMERSLACK, INPUT),
	PRCTL(PR_SET_TIMERSLACK, INPUT, LONG),
	STRICT_PRCTL(PR_GET_THP_DISABLE, INPUT),
	STRICT_PRCTL(PR_SET_THP_DISABLE, INPUT),

	PRCTL(PR_GET_DUMPABLE, INPUT),
	PRCTL(PR_SET_DUMPABLE, CONTROL, LONG),
	PRCTL(PR_GET_KEEPCAPS, INPUT),
	PRCTL(PR_SET_KEEPCAPS, CONTROL, LONG),
	PRCTL(PR_GET_SECUREBITS, INPUT),
	PRCTL(PR_SET_SECUREBITS, CONTROL, LONG),
	PRCTL(PR_CAPBSET_READ, INPUT, LONG),
	PRCTL(PR_CAPBSET_DROP, CONTROL, LONG),
	STRICT_PRCTL(PR_CAP_AMBIENT, CONTROL),
	STRICT_PRCTL(PR_GET_NO_NEW_PRIVS, INPUT),
	STRICT_PRCTL(PR_SET_NO_NEW_PRIVS, CONTROL),
	PRCTL(PR_GET_SECCOMP, INPUT),

	ROW("PR_SET_SECCOMP", PR_SET_SECCOMP, CONTROL, SC_ATOMIC | DOES(CONFINE),
	    INT, LONG, PRIVATE),
	REFUSE_COMMAND(PR_SET_SYSCALL_USER_DISPATCH, EINVAL, 0,
		       "calls would turn into signals before they are compared"),
	REFUSE_COMMAND(PR_SET_MM, EPERM, 0, "it would change the address space of one variant"),
	REFUSE_COMMAND(PR_SET_PTRACER, EINVAL, SC_QUIET, "tracing a variant needs CAP_SYS_ADMIN"),
	REFUSE_COMMAND(PR_SET_VMA, EINVAL, SC_QUIET,
		       "many kernels cannot name mappings, so callers go on without"),
	REFUSE_COMMAND(PR_SET_TSC, EINVAL, 0, ONE_ISA),
	REFUSE_COMMAND(PR_SVE_GET_VL, EINVAL, SC_QUIET, ONE_ISA),
	REFUSE_COMMAND(PR_SME_GET_VL, EINVAL, SC_QUIET, ONE_ISA),
	REFUSE_COMMAND(PR_GET_TAGGED_ADDR_CTRL, EINVAL, SC_QUIET, ONE_ISA),
	REFUSE_COMMAND(PR_SET_TAGGED_ADDR_CTRL, EINVAL, SC_QUIET, ONE_ISA),
	{}
};

const struct sc_row sc_prctl_rows[] = {
	MULTIPLEX(prctl, EINVAL, by_arg0, commands),
	{}
};
