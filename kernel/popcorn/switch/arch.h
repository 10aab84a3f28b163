/* SPDX-License-Identifier: GPL-2.0 */
/* Setting where a thread goes on in user mode. */
#ifndef _POPCORN_SWITCH_ARCH_H
#define _POPCORN_SWITCH_ARCH_H

#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <uapi/linux/popcorn_switch.h>

#include "syscall/abi/abi.h"
#include "syscall/native.h"

/*
 * sw_jump() also keeps the kernel from restarting the call that it came by.
 * sw_load_call() returns what the system call hook has to return.
 */
#ifdef CONFIG_ARM64
static inline unsigned long sw_thread_pointer(void)
{
	return read_sysreg(tpidr_el0);
}

static inline void sw_forget_thread_pointer(void)
{
}

static inline void sw_jump(struct pt_regs *regs, unsigned long pc, unsigned long sp)
{
	regs->pc = pc;
	regs->sp = sp;
	forget_syscall(regs);
}

static inline long sw_load_call(struct pt_regs *regs, int nr, const u64 *args)
{
	sc_set_arguments(regs, args);
	regs->regs[8] = nr;
	return args[0];
}
#else
static inline unsigned long sw_thread_pointer(void)
{
	return current->thread.fsbase;
}

/* An exec clears the register, but not always the kernel's copy. */
static inline void sw_forget_thread_pointer(void)
{
	current->thread.fsbase = 0;
}

static inline void sw_jump(struct pt_regs *regs, unsigned long pc, unsigned long sp)
{
	regs->ip = pc;
	regs->sp = sp;
	regs->orig_ax = -1;
}

static inline long sw_load_call(struct pt_regs *regs, int nr, const u64 *args)
{
	sc_set_arguments(regs, args);
	return nr;
}
#endif

/* Whether a call is prctl(POPCORN_PRCTL, ...). */
static inline bool sw_is_request(int nr, const unsigned long *args)
{
	return nr == sc_prctl_number() && args[0] == POPCORN_PRCTL;
}

#endif /* _POPCORN_SWITCH_ARCH_H */
