// SPDX-License-Identifier: GPL-2.0
/* Calls that the module makes by itself. */

#include <uapi/linux/eventpoll.h>
#include <uapi/linux/futex.h>

#include "syscall/call.h"
#include "syscall/native.h"

#define NATIVE(name, ...)	sc_native(__NR_##name, (u64[SC_MAX_ARGS]) { __VA_ARGS__ })

long sc_exit_thread(void)
{
	return NATIVE(exit, 0);
}

long sc_clone(unsigned long flags, unsigned long tls)
{
	return NATIVE(clone, flags, 0, 0, 0, tls);
}

long sc_execve(unsigned long path, unsigned long argv, unsigned long envp)
{
	return NATIVE(execve, path, argv, envp);
}

long sc_mprotect(unsigned long address, size_t len, int prot)
{
	return NATIVE(mprotect, address, len, prot);
}

long sc_madvise(unsigned long address, size_t len, int advice)
{
	return NATIVE(madvise, address, len, advice);
}

long sc_shmat(int id, int flags)
{
	return NATIVE(shmat, id, 0, flags);
}

long sc_chdir(unsigned long path)
{
	return NATIVE(chdir, path);
}

long sc_restart(void)
{
	return NATIVE(restart_syscall, 0);
}

long sc_epoll_remove(int epoll_fd, int fd)
{
	return NATIVE(epoll_ctl, epoll_fd, EPOLL_CTL_DEL, fd);
}

long sc_futex_wake_all(unsigned long word, u32 flags)
{
	return NATIVE(futex, word, FUTEX_WAKE | flags, INT_MAX);
}
