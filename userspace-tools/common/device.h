/* SPDX-License-Identifier: GPL-2.0 */
/* Reaching the module. */
#ifndef COMMON_DEVICE_H
#define COMMON_DEVICE_H

#include <linux/popcorn.h>

#include "common/error.h"

#define DEVICE_PATH "/dev/popcorn"

#ifdef __aarch64__
#define THIS_ISA POPCORN_ISA_AARCH64
#define THIS_ISA_NAME "aarch64"
#else
#define THIS_ISA POPCORN_ISA_X86_64
#define THIS_ISA_NAME "x86-64"
#endif

/* Returns a non-blocking, close-on-exec descriptor and fills info, or returns -1. */
int device_open(struct popcorn_info *info, struct error *error);

void print_version(const char *program);

#endif
