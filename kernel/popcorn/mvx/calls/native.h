/* SPDX-License-Identifier: GPL-2.0 */
/* Calls that MVX makes of its own accord. */
#ifndef _POPCORN_MVX_CALLS_NATIVE_H
#define _POPCORN_MVX_CALLS_NATIVE_H

#include <linux/unistd.h>
#include <uapi/linux/eventpoll.h>
#include <uapi/linux/futex.h>

#include "syscall/call.h"

#define mvx_native(nr, ...)	sc_native(nr, (const u64[SC_MAX_ARGS]){ __VA_ARGS__ })

static inline long mvx_native_execve(void __user *path, void __user *argv, void __user *envp)
{
	return mvx_native(__NR_execve, (uintptr_t)path, (uintptr_t)argv, (uintptr_t)envp);
}

static inline long mvx_native_chdir(void __user *path)
{
	return mvx_native(__NR_chdir, (uintptr_t)path);
}

static inline long mvx_native_exit(void)
{
	return mvx_native(__NR_exit, 0);
}

static inline long mvx_native_restart(void)
{
	return mvx_native(__NR_restart_syscall, 0);
}

static inline long mvx_native_epoll_remove(int epoll_fd, int fd)
{
	return mvx_native(__NR_epoll_ctl, epoll_fd, EPOLL_CTL_DEL, fd);
}

static inline long mvx_native_wake_all(u32 __user *word, u32 flags)
{
	return mvx_native(__NR_futex, (uintptr_t)word, FUTEX_WAKE | flags, INT_MAX);
}

#endif /* _POPCORN_MVX_CALLS_NATIVE_H */
