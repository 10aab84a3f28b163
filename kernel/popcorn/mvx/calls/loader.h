/* SPDX-License-Identifier: GPL-2.0 */
/* Files that each variant reads for itself. */
#ifndef _POPCORN_MVX_CALLS_LOADER_H
#define _POPCORN_MVX_CALLS_LOADER_H

#include <linux/ptrace.h>

#include "mvx/thread.h"

static inline bool mvx_in_loader(const struct mvx_thread *thread, struct pt_regs *regs)
{
	unsigned long pc = instruction_pointer(regs);

	return pc >= thread->process->loader_start && pc < thread->process->loader_end;
}

bool mvx_loader_call(struct mvx_thread *thread, struct pt_regs *regs, int nr, long *ret);

long mvx_open(struct mvx_thread *thread);
long mvx_chroot(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_LOADER_H */
