/* SPDX-License-Identifier: GPL-2.0 */
/* Forking from popcornd. */
#ifndef POPCORND_CHILD_H
#define POPCORND_CHILD_H

#include <sys/types.h>

/*
 * As fork(). The child has no signal blocked, and of the descriptors above
 * standard error just the two given; either may be -1.
 */
pid_t child_fork(int keep, int keep_too);
/* The same, for a child that ends with popcornd. */
pid_t child_fork_tied(int keep, int keep_too);

#endif
