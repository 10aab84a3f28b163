// SPDX-License-Identifier: MIT

#include "native.h"

/*
 * Generated code calls this before it takes @size bytes below @top from the
 * data stack, if they could span a guard. A size that wraps faults as well.
 */
void __popcorn_probe(const volatile char *top, size_t size)
{
	for (; size > POPCORN_PROBE_INTERVAL; size -= POPCORN_PROBE_INTERVAL) {
		top -= POPCORN_PROBE_INTERVAL;
		(void)*top;
	}
}
