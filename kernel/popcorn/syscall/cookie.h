/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cookies: words that a program hands to the kernel only to get them back, such
 * as epoll's user data and a timer's value. They are often pointers, so each
 * copy of a process keeps its own and the kernel sees a key.
 *
 * The threads that share a jar must take turns at it.
 */
#ifndef _POPCORN_SYSCALL_COOKIE_H
#define _POPCORN_SYSCALL_COOKIE_H

#include <linux/signal_types.h>

struct sc_jar;

struct sc_jar *sc_jar_new(void);
struct sc_jar *sc_jar_copy(struct sc_jar *jar);
struct sc_jar *sc_jar_get(struct sc_jar *jar);
void sc_jar_put(struct sc_jar *jar);

bool sc_jar_is_full(const struct sc_jar *jar);
int sc_jar_store(struct sc_jar *jar, u64 key, u64 cookie);
void sc_jar_remove(struct sc_jar *jar, u64 key);

u64 sc_epoll_key(struct sc_jar *jar, int epoll_fd, int op, int fd);
u64 sc_epoll_cookie(struct sc_jar *jar, u64 key);
u64 sc_timer_key(int timer);
void sc_siginfo_restore(struct sc_jar *jar, kernel_siginfo_t *info);

#endif /* _POPCORN_SYSCALL_COOKIE_H */
