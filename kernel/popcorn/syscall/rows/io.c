// SPDX-License-Identifier: GPL-2.0
/* Calls on open descriptors: making them, reading and writing. */

#include <linux/fadvise.h>
#include <linux/mman.h>

#include "syscall/rows/rows.h"

#define POSITION	INOUT(loff_t, SC_ON_SUCCESS, NULL)

#define ASYNCHRONOUS	"the kernel would read and write memory between calls"

static u64 by_positions(const u64 *args)
{
	return args[1] || args[3];
}

/* A position lives where other threads could change it, so they must not run. */
static const struct sc_row splice_commands[] = {
	ROW("default", false, OUTPUT, SC_SLEEPS | DOES(FORWARD), FD, UNUSED, FD, UNUSED, MOVED, INT),
	ROW("positioned", true, OUTPUT, SC_ATOMIC | DOES(SPLICE),
	    FD, POSITION, FD, POSITION, MOVED, INT),
	{}
};

static u64 by_advice(const u64 *args)
{
	return (u32)args[3] == POSIX_FADV_DONTNEED ? POSIX_FADV_DONTNEED : 0;
}

static const struct sc_row advice[] = {
	ROW("default", 0, INPUT, SC_TUNES_FILE, FD, LONG, LONG, INT),
	/* It starts writing, and empties the cache for everyone. */
	COMMAND(POSIX_FADV_DONTNEED, OUTPUT, 0, FD, LONG, LONG, INT),
	{}
};

const struct sc_row sc_io_rows[] = {
	CALL(read, INPUT, SC_STREAM | SC_QUERY | DOES(READ), FD, OUT_BYTES(2), LONG),
	CALL(readv, INPUT, SC_STREAM, FD, OUT_IOVEC(2), INT),
	CALL(pread64, INPUT, SC_STREAM | SC_QUERY | DOES(PREAD), FD, OUT_BYTES(2), LONG, OFFSET),
	CALL(preadv, INPUT, SC_STREAM, FD, OUT_IOVEC(2), INT, OFFSET),
	CALL(preadv2, INPUT, SC_STREAM, FD, OUT_IOVEC(2), INT, OFFSET, UNUSED, INT),
	CALL(write, OUTPUT, SC_STREAM | SC_SEND | DOES(WRITE), FD, IN_BYTES(2), LONG),
	CALL(writev, OUTPUT, SC_STREAM | SC_SEND | DOES(WRITE), FD, IN_IOVEC(2), INT),
	CALL(pwrite64, OUTPUT, SC_STREAM, FD, IN_BYTES(2), LONG, OFFSET),
	CALL(pwritev, OUTPUT, SC_STREAM, FD, IN_IOVEC(2), INT, OFFSET),
	CALL(pwritev2, OUTPUT, SC_STREAM, FD, IN_IOVEC(2), INT, OFFSET, UNUSED, INT),
	CALL(lseek, INPUT, SC_QUERY | SC_REDIRECTS | DOES(SEEK), FD, LONG, INT),

	CALL(sendfile, OUTPUT, DOES(SENDFILE), FD, FD, POSITION, MOVED),
	CALL(copy_file_range, OUTPUT, SC_ATOMIC, FD, POSITION, FD, POSITION, MOVED, INT),
	MULTIPLEX(splice, EINVAL, by_positions, splice_commands),
	CALL(tee, OUTPUT, SC_SLEEPS | DOES(FORWARD), FD, FD, MOVED, INT),
	REFUSE(vmsplice, ENOSYS, 0, "the pipe would hold pages that can change after the check"),

	CALL(pipe2, INPUT, DOES(PAIR), OUT(int[2]), OFLAGS),
	CALL(eventfd2, INPUT, 0, INT, INT),
	CALL(dup, INPUT, 0, FD),
	/* It closes the descriptor that it replaces. */
	CALL(dup3, OUTPUT, DOES(CLOSE_MANY), FD, FD, INT),
	CALL(close, OUTPUT, SC_QUERY | DOES(CLOSE), FD),
	CALL(close_range, OUTPUT, DOES(CLOSE_MANY), INT, INT, INT),

	CALL(ftruncate, OUTPUT, DOES(RESIZE), FD, MEMORY_SIZE),
	CALL(fallocate, OUTPUT, DOES(RESIZE), FD, INT, LONG, MEMORY_SIZE),
	CALL(flock, OUTPUT, SC_SLEEPS, FD, INT),
	CALL(fsync, OUTPUT, SC_SLEEPS | DOES(SYNC), FD),
	CALL(fdatasync, OUTPUT, SC_SLEEPS | DOES(SYNC), FD),
	CALL(sync_file_range, OUTPUT, SC_SLEEPS, FD, LONG, LONG, INT),
	CALL(syncfs, OUTPUT, SC_SLEEPS, FD),
	CALL(sync, OUTPUT, SC_SLEEPS),

	MULTIPLEX(fadvise64, EINVAL, by_advice, advice),
	/* It changes the page cache no more than a read does. */
	CALL(readahead, INPUT, 0, FD, LONG, LONG),
	CALL(cachestat, INPUT, 0, FD, IN(struct cachestat_range), OUT(struct cachestat), INT),

	REFUSE(io_setup, ENOSYS, SC_QUIET, ASYNCHRONOUS),
	REFUSE(io_destroy, ENOSYS, 0, ASYNCHRONOUS),
	REFUSE(io_submit, ENOSYS, 0, ASYNCHRONOUS),
	REFUSE(io_cancel, ENOSYS, 0, ASYNCHRONOUS),
	REFUSE(io_getevents, ENOSYS, 0, ASYNCHRONOUS),
	REFUSE(io_pgetevents, ENOSYS, 0, ASYNCHRONOUS),
	REFUSE(io_uring_setup, ENOSYS, SC_QUIET, ASYNCHRONOUS),
	REFUSE(io_uring_enter, ENOSYS, 0, ASYNCHRONOUS),
	REFUSE(io_uring_register, ENOSYS, 0, ASYNCHRONOUS),
	{}
};
