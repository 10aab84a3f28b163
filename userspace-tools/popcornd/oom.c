// SPDX-License-Identifier: GPL-2.0
/* Every protected program on both nodes depends on popcornd, so it must not pay for one. */

#include <linux/oom.h>
#include <stdio.h>

#include "popcornd/oom.h"

static bool adjust_score(int by)
{
	FILE *file = fopen("/proc/self/oom_score_adj", "we");
	bool written;

	if (!file)
		return false;
	written = fprintf(file, "%d", by) > 0;
	return !fclose(file) && written;
}

bool oom_spare_self(void)
{
	return adjust_score(OOM_SCORE_ADJ_MIN);
}

bool oom_expose_self(void)
{
	return adjust_score(0);
}
