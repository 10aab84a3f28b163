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

/* A successful exec, which is never large, may free the thread before this returns. */
long mvx_captured_call(struct mvx_thread *thread)
{
	bool large = thread->call.wanted > SC_MAX_BUFFER;
	long ret = thread->role->call(thread);

	if (unlikely(large))
		sc_window_trim(&thread->window);
	return ret;
}

long mvx_compared_call(struct mvx_thread *thread)
{
	return mvx_capture(thread) ?: mvx_captured_call(thread);
}
