// SPDX-License-Identifier: GPL-2.0
/* Capturing a call, and handing it to the thread's role. */

#include "mvx/call.h"

/* Returns 0, or the call's result. */
int mvx_capture(struct mvx_thread *thread)
{
	int err = sc_capture(&thread->call);

	return err == -ENOMEM ? mvx_out_of_memory(thread) : err;
}

/* For a call that each variant then runs for itself. @wait: it is no input. */
int mvx_meet_at_call(struct mvx_thread *thread, bool wait)
{
	struct mvx_point point;
	int err = mvx_capture(thread);

	if (err)
		return err;
	point = mvx_point_of(&thread->call);
	return thread->role->meet(thread, &point, wait);
}

/* A successful exec may free the thread before this returns. */
long mvx_captured_call(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;
	size_t done = 0;
	bool more;
	long ret;

	do {
		more = false;
		ret = thread->role->call(thread, &more);
		if (ret < 0)
			break;
		done += ret;
		if (!more || ret != call->part)
			break;
		call->done = done;
		ret = mvx_capture(thread);
	} while (!ret);
	return done ?: ret;
}

long mvx_compared_call(struct mvx_thread *thread)
{
	thread->call.done = 0;
	return mvx_capture(thread) ?: mvx_captured_call(thread);
}
