// SPDX-License-Identifier: MIT
/*
 * popen() has its child close the descriptor of every stream in the list of open
 * files that has a pipe_pid. musl's pclose() closes the descriptor while its
 * stream is still listed. If another thread's popen() gets that number for its
 * own pipe, it has its child close the very end that it is about to use.
 */

#include <errno.h>
#include <fcntl.h>

#include "stdio_impl.h"

weak int pclose(FILE *stream)
{
	long result;
	pid_t child;
	int status;

	/* popen() holds this lock until its child has started. */
	__ofl_lock();
	__syscall(SYS_fcntl, stream->fd, F_SETFD, FD_CLOEXEC);
	child = stream->pipe_pid;
	stream->pipe_pid = 0;
	__ofl_unlock();

	fclose(stream);
	do
		result = __syscall(SYS_wait4, child, &status, 0, 0);
	while (result == -EINTR);
	return __syscall_ret(result) < 0 ? -1 : status;
}
