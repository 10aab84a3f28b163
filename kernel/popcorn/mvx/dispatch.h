/* SPDX-License-Identifier: GPL-2.0 */
/* The system call hook of every variant. */
#ifndef _POPCORN_MVX_DISPATCH_H
#define _POPCORN_MVX_DISPATCH_H

#include <linux/ptrace.h>

long mvx_syscall(struct pt_regs *regs, int nr, bool compat);

#endif /* _POPCORN_MVX_DISPATCH_H */
