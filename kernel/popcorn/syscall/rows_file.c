// SPDX-License-Identifier: GPL-2.0
/* Calls on names and on the metadata of files. */

#include "rows.h"

const struct sc_row sc_file_rows[] = {
	/* An input when it can change nothing; see mvx/leader_file.c. */
	CALL(openat, OUTPUT, 0, FD, PATH, OFLAGS, INT),
	CALL(newfstatat, INPUT, 0, FD, PATH, STAT, INT),
	CALL(fstat, INPUT, 0, FD, STAT),
	CALL(chdir, INPUT, SC_MIRRORED, PATH),
	CALL(chroot, CONTROL, 0, PATH),
	{}
};
