// SPDX-License-Identifier: GPL-2.0
/*
 * Computes for ever, without even the calls of a libc's start-up.
 *
 * build-flags: -nostdlib -static -Wl,--entry=spin
 */

void spin(void);

void spin(void)
{
	for (;;)
		__asm__ volatile("");
}
