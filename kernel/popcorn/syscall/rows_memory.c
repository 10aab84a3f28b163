// SPDX-License-Identifier: GPL-2.0
/* Calls on the address space. */

#include "rows.h"

const struct sc_row sc_memory_rows[] = {
	LOCAL(brk),
	LOCAL(munmap),
	LOCAL(mremap),
	/* Local unless they map a file or make memory executable. */
	CALL(mmap, CONTROL, SC_ATOMIC, PRIVATE, LONG, INT, INT, FD, LONG),
	CALL(mprotect, CONTROL, SC_ATOMIC, PRIVATE, PRIVATE, INT),
	{}
};
