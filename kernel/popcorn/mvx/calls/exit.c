// SPDX-License-Identifier: GPL-2.0
/* exit() and exit_group(). */

#include "mvx/call.h"
#include "mvx/calls/exit.h"

/* The thread keeps its turn until the exit hook. */
long mvx_exit_call(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;
	int err = mvx_meet_at_call(thread, true);

	if (err)
		return err;

	thread->role->abandon_locks(thread);
	thread->ending = true;
	if (call->row->action == SC_DO_EXIT_GROUP)
		WRITE_ONCE(thread->process->ending, true);
	if (call->row->action == SC_DO_EXIT || current->vfork_done)
		sc_window_unmap(&thread->window);
	return sc_run(call);
}
