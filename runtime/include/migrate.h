/* SPDX-License-Identifier: MIT */
/*
 * Moving the calling thread between nodes, with Popcorn Linux's interface.
 *
 * Without Popcorn Shield's module, a program sees a system of one node, node 0.
 */
#ifndef _MIGRATE_H
#define _MIGRATE_H

enum arch {
	ARCH_UNKNOWN = -1,
	ARCH_AARCH64,
	ARCH_X86_64
};

/*
 * Move to node @nid and then call @callback, if not NULL, with @arg. Does
 * nothing if the thread is there already. If the node is not available, the
 * thread stays, @callback is not called, and errno is set to EHOSTUNREACH. It
 * is EAGAIN if the thread cannot move now, as in a signal handler.
 */
void migrate(int nid, void (*callback)(void *), void *arg);

/* Move if the kernel has asked for it, and in that case call @callback. */
void check_migrate(void (*callback)(void *), void *arg);

/* The node that the calling thread is on. */
int current_nid(void);

/* 1 if the calling thread can run on node @nid, else 0. */
int node_available(int nid);

/* The instruction set that the calling thread is running. */
enum arch current_arch(void);

#endif
