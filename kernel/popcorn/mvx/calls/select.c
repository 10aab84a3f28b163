// SPDX-License-Identifier: GPL-2.0
/*
 * select() with a count far past its sets, such as the limit on descriptors. That
 * works because the kernel cuts the count down to the size of the descriptor table,
 * which only the leader knows. What lies beyond is each variant's own.
 */

#include <linux/fdtable.h>

#include "mvx/arbiter.h"
#include "mvx/follower/inbox.h"

static long share_table_size(struct mvx_thread *thread)
{
	const struct mvx_record *record;
	const struct mvx_result *result;
	long size;

	if (thread->session->leads) {
		scoped_guard(rcu)
			size = files_fdtable(current->files)->max_fds;
		return mvx_write_result(thread, size, 0, NULL, 0) ?: size;
	}
	record = mvx_expect(thread, MVX_REC_RESULT);
	if (IS_ERR(record))
		return PTR_ERR(record);
	result = mvx_body(record);
	size = result->ret;
	mvx_inbox_consume(thread);
	return size;
}

long mvx_select(struct mvx_thread *thread)
{
	u64 *count = &thread->call.args[0];
	struct sc_field field = { .kind = SC_INT, .value = (int)*count };
	struct mvx_point point = { sc_call_id(__NR_pselect6), 1, &field };
	long size;

	if ((int)*count > __FD_SETSIZE) {
		size = mvx_announce(thread, &point) ?: share_table_size(thread);
		if (size < 0)
			return size;
		*count = min_t(long, (int)*count, size);
	}
	return mvx_compared_call(thread);
}
