/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptors that a captured message passes. */
#ifndef _POPCORN_SYSCALL_RIGHTS_H
#define _POPCORN_SYSCALL_RIGHTS_H

#include "syscall/call.h"

bool sc_visit_passed_fds(const struct sc_call *call, bool (*visit)(void *context, int fd),
			 void *context);

#endif /* _POPCORN_SYSCALL_RIGHTS_H */
