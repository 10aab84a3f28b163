// SPDX-License-Identifier: GPL-2.0
/*
 * select() with a count far past its sets, such as the limit on descriptors. That
 * works because the kernel cuts the count down to the size of the descriptor table,
 * which only the leader knows. What lies beyond is each variant's own.
 */

#include <linux/fdtable.h>

#include "mvx/call.h"
#include "mvx/calls/select.h"

static long table_size(struct mvx_thread *thread, void *unused)
{
	guard(rcu)();
	return files_fdtable(current->files)->max_fds;
}

long mvx_select(struct mvx_thread *thread)
{
	u64 *count = &thread->call.args[0];
	struct sc_field field = { .kind = SC_INT, .value = (int)*count };
	struct mvx_point point = { sc_call_id(thread->call.nr), 1, &field };
	long size;

	if ((int)*count > __FD_SETSIZE) {
		size = mvx_announce(thread, &point) ?: mvx_share(thread, table_size, NULL, 0);
		if (size < 0)
			return size;
		*count = min_t(long, (int)*count, size);
	}
	return mvx_compared_call(thread);
}
