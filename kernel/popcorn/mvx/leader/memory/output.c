// SPDX-License-Identifier: GPL-2.0
/* An output waits for the stores that came before it. Reads and writes do in outside.c. */

#include "mvx/leader/memory/output.h"

bool __mvx_acts_on_object(struct mvx_thread *thread, struct file *file)
{
	struct mvx_origin *origin __free(origin) = mvx_origin_find(file);

	return origin && origin->session == thread->session;
}

/* The call has been recorded. Returns 0 or -EINTR. */
int mvx_flush_for_call(struct mvx_thread *thread, struct file *file)
{
	struct mvx_origin *origin __free(origin) = file ? mvx_origin_find(file) : NULL;
	u8 action = thread->call.row->action;

	if (origin && origin->session == thread->session && mvx_object_is_dirty(&origin->object)) {
		/* A store that only the object has would survive a cut in the middle of a page. */
		if (action == SC_DO_RESIZE)
			mvx_flush(origin, 0);
		else if (action == SC_DO_SYNC && READ_ONCE(origin->exposure) != MVX_SEGMENT)
			mvx_flush(origin, MVX_FLUSH_INSIST);
	}
	return mvx_flush_unwritten(thread);
}
