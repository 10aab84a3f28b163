// SPDX-License-Identifier: GPL-2.0
/*
 * In canonical form, openat2() has its struct spread over the arguments:
 *
 *	directory, path, flags, mode, resolve, the struct
 *
 * So the first four are openat()'s, and one rule serves both calls.
 */

#include <linux/fcntl.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>

#include "syscall/capture/capture.h"

enum { ARG_FLAGS = 2, ARG_MODE, ARG_RESOLVE, ARG_STRUCT };

/* Returns 0, or the error that the handler gives before it looks at anything else. */
int sc_spread_open_how(struct sc_call *call)
{
	size_t size = call->args[3];
	struct open_how how;
	int err;

	if (size < OPEN_HOW_SIZE_VER0)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(&how, sizeof(how), u64_to_user_ptr(call->args[2]), size);
	if (err)
		return err;
	if (how.flags > INT_MAX)
		return -EINVAL;
	call->args[ARG_STRUCT] = call->args[2];
	call->args[ARG_FLAGS] = how.flags;
	call->args[ARG_MODE] = how.mode;
	call->args[ARG_RESOLVE] = how.resolve;
	return 0;
}

/* Its members have been compared as arguments, so it adds no field. */
int sc_capture_open_how(struct sc_call *call, int i)
{
	struct open_how *how = sc_take_in(call, sizeof(*how));

	if (!how)
		return -ENOBUFS;
	*how = (struct open_how){
		.flags = call->run_args[ARG_FLAGS],
		.mode = call->run_args[ARG_MODE],
		.resolve = call->run_args[ARG_RESOLVE],
	};
	sc_point_at(call, i, how);
	return 0;
}

long sc_run_openat2(const struct sc_call *call)
{
	const u64 *from = call->run_args;
	const u64 args[SC_MAX_ARGS] = {
		from[0], from[1], from[ARG_STRUCT], sizeof(struct open_how)
	};

	return sc_native(__NR_openat2, args);
}

/* The RESOLVE_ flags of any call. */
u64 sc_open_resolve(const struct sc_call *call)
{
	return call->nr == __NR_openat2 ? call->args[ARG_RESOLVE] : 0;
}

/* Whether an open that creates nothing has more to it than its path and its flags. */
bool sc_open_is_restricted(const struct sc_call *call)
{
	return call->nr == __NR_openat2 && (call->args[ARG_MODE] || call->args[ARG_RESOLVE]);
}
