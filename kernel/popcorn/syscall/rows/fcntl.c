// SPDX-License-Identifier: GPL-2.0
/* The commands of fcntl(). */

#include <linux/fcntl.h>

#include "syscall/rows/rows.h"

#define FCNTL(cmd, cls, flg, ...)	ROW(#cmd, cmd, cls, flg, FD, INT, __VA_ARGS__)

static const struct sc_span lock_fields[] = {
	SPAN(struct flock, l_type),
	SPAN(struct flock, l_whence),
	SPAN(struct flock, l_start),
	SPAN(struct flock, l_len),
	{}
};

/* Here the kernel insists that l_pid is 0. */
static const struct sc_span ofd_lock_fields[] = {
	SPAN(struct flock, l_type),
	SPAN(struct flock, l_whence),
	SPAN(struct flock, l_start),
	SPAN(struct flock, l_len),
	SPAN(struct flock, l_pid),
	{}
};

static const struct sc_row commands[] = {
	FCNTL(F_DUPFD, INPUT, 0, INT),
	FCNTL(F_DUPFD_CLOEXEC, INPUT, 0, INT),
	FCNTL(F_DUPFD_QUERY, INPUT, 0, FD),
	FCNTL(F_CREATED_QUERY, INPUT, 0),
	FCNTL(F_GETFD, INPUT, 0),
	FCNTL(F_SETFD, INPUT, 0, INT),
	FCNTL(F_GETFL, INPUT, SC_RET_OFLAGS),
	/* Other processes may share the open file. */
	FCNTL(F_SETFL, OUTPUT, DOES(SET_FLAGS), OFLAGS),

	FCNTL(F_GETLK, INPUT, SC_ASKS_FILE, INOUT(struct flock, SC_ON_SUCCESS, lock_fields)),
	FCNTL(F_SETLK, OUTPUT, 0, IN_FIELDS(struct flock, lock_fields)),
	FCNTL(F_SETLKW, OUTPUT, SC_SLEEPS, IN_FIELDS(struct flock, lock_fields)),
	FCNTL(F_OFD_GETLK, INPUT, SC_ASKS_FILE,
	      INOUT(struct flock, SC_ON_SUCCESS, ofd_lock_fields)),
	FCNTL(F_OFD_SETLK, OUTPUT, 0, IN_FIELDS(struct flock, ofd_lock_fields)),
	FCNTL(F_OFD_SETLKW, OUTPUT, SC_SLEEPS, IN_FIELDS(struct flock, ofd_lock_fields)),

	FCNTL(F_GETOWN, INPUT, 0),
	FCNTL(F_SETOWN, OUTPUT, 0, INT),
	FCNTL(F_GETOWN_EX, INPUT, 0, OUT(struct f_owner_ex)),
	FCNTL(F_SETOWN_EX, OUTPUT, 0, IN(struct f_owner_ex)),
	FCNTL(F_GETSIG, INPUT, 0),
	FCNTL(F_SETSIG, OUTPUT, 0, INT),
	FCNTL(F_GETLEASE, INPUT, 0),
	FCNTL(F_SETLEASE, OUTPUT, 0, INT),
	FCNTL(F_NOTIFY, OUTPUT, 0, INT),

	FCNTL(F_GETPIPE_SZ, INPUT, 0),
	FCNTL(F_SETPIPE_SZ, OUTPUT, 0, INT),
	FCNTL(F_GET_SEALS, INPUT, 0),
	FCNTL(F_ADD_SEALS, OUTPUT, 0, INT),
	FCNTL(F_GET_RW_HINT, INPUT, 0, OUT(u64)),
	FCNTL(F_SET_RW_HINT, OUTPUT, 0, IN(u64)),
	{}
};

const struct sc_row sc_fcntl_rows[] = {
	MULTIPLEX(fcntl, EINVAL, by_arg1, commands),
	{}
};
