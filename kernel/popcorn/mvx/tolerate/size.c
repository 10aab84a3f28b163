// SPDX-License-Identifier: GPL-2.0
/*
 * A mutex is 8 bytes longer on ARM64, and so is the memory that a program sets aside for
 * one. Two sizes count as the same if they take as many pages, or are close.
 */

#include <linux/mm.h>

#include "mvx/memory/mmap.h"
#include "mvx/tolerate/size.h"

static bool are_close(u64 a, u64 b)
{
	return (s64)(a | b) >= 0 && a && b &&
	       (PAGE_ALIGN(a) == PAGE_ALIGN(b) || abs_diff(a, b) <= MVX_SIZE_SLACK);
}

/*
 * @ours is a field of @call, and differs from @theirs. If the call resizes a file, the leader
 * says whether that is one @of_memory. Returns whether @theirs has been made equal.
 */
bool mvx_adopt_size(const struct sc_call *call, const struct sc_field *ours,
		    struct sc_field *theirs, bool of_memory)
{
	if (!(call->row->args[ours->arg].access & SC_SIZES_MEMORY) ||
	    (call->row->action == SC_DO_RESIZE && !of_memory) ||
	    !are_close(ours->value, theirs->value))
		return false;

	theirs->value = ours->value;
	return true;
}

/* Whether @call would only make a file as long as this variant's mapping, which comes next. */
bool mvx_grows_for_mapping(const struct sc_call *call, const struct mvx_point *theirs)
{
	enum { ARG_FD, ARG_LEN, NR_ARGS };
	const struct sc_row *row = sc_row_by_id(theirs->id);
	u64 args[SC_MAX_ARGS] = {};

	if (call->row->action != SC_DO_RESIZE || call->nr_fields != NR_ARGS || !row ||
	    row->action != SC_DO_MMAP)
		return false;

	for (int i = 0; i < theirs->nr_fields; i++)
		args[theirs->fields[i].arg] = theirs->fields[i].value;
	return mvx_maps_shared(args) && (int)args[MMAP_ARG_FD] == (int)call->args[ARG_FD] &&
	       call->args[ARG_LEN] > args[MMAP_ARG_LEN] &&
	       are_close(call->args[ARG_LEN], args[MMAP_ARG_LEN]);
}
