// SPDX-License-Identifier: GPL-2.0
/* Calls that only x86-64 has. Most are older spellings of a canonical call. */

#include <linux/fcntl.h>

#include "call.h"
#include "rows.h"

#ifdef CONFIG_X86_64
static void set_args(struct sc_call *call, u64 a, u64 b, u64 c, u64 d, u64 e)
{
	const u64 args[SC_MAX_ARGS] = { a, b, c, d, e };

	memcpy(call->args, args, sizeof(args));
}

static int respell_open(struct sc_call *call)
{
	const u64 *a = call->args;

	set_args(call, AT_FDCWD, a[0], a[1], a[2], 0);
	return __NR_openat;
}
#endif

const struct sc_row sc_legacy_rows[] = {
#ifdef CONFIG_X86_64
	LOCAL(arch_prctl),
	LEGACY(open, respell_open),
#endif
	{}
};
