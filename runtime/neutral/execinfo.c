// SPDX-License-Identifier: MIT
/*
 * <execinfo.h>. Return addresses differ between the ISAs, and a program that
 * printed them would diverge. So a backtrace is always empty, as the interface allows.
 */

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST_TEXT sizeof("[0x0123456789abcdef]")

weak int backtrace(void **addresses, int most)
{
	return 0;
}

weak char **backtrace_symbols(void *const *addresses, int count)
{
	char **texts = calloc(count, sizeof(*texts) + LONGEST_TEXT);

	for (int i = 0; texts && i < count; i++) {
		texts[i] = (char *)(texts + count) + i * LONGEST_TEXT;
		snprintf(texts[i], LONGEST_TEXT, "[%p]", addresses[i]);
	}
	return texts;
}

weak void backtrace_symbols_fd(void *const *addresses, int count, int fd)
{
	for (int i = 0; i < count; i++)
		dprintf(fd, "[%p]\n", addresses[i]);
}
