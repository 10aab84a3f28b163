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

void mvx_find_loader(struct mvx_process *process, unsigned long base);
bool mvx_loader_call(struct mvx_thread *thread, struct pt_regs *regs, int nr, long *ret);

bool mvx_opens_own_maps(const struct sc_call *call);
long mvx_open_own_maps(struct mvx_thread *thread);

/* private.c */
struct file *mvx_private_open(const char *path);
int mvx_private_install(struct mvx_thread *thread, struct file *file);
bool mvx_private_call(struct mvx_thread *thread, bool may_map, long *ret);
void mvx_close_private_files(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_CALLS_LOADER_H */
