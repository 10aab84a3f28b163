/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These targets are the module's own files, compiled against the kernel's headers
 * and linked into a host program. Each supplies the few functions that its file calls.
 */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include <linux/types.h>

#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

/* The host's. */
void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void free(const void *block);
double strtod(const char *text, char **end);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif
