/* SPDX-License-Identifier: GPL-2.0 */
/* Asking popcornd for a fresh, unprivileged process. */
#ifndef _POPCORN_CORE_LAUNCH_H
#define _POPCORN_CORE_LAUNCH_H

#include <linux/types.h>

#define LAUNCH_MAX_PENDING	1024
/* How long a request may wait while others of a crowd are being served. */
#define LAUNCH_MAX_WAIT_MS	600000

/**
 * struct launch_ops - what becomes of a request
 * @enter: runs in the new process, which has no privileges left and is single
 *	   threaded. Its result is the result of that process's ioctl, so it
 *	   may exec.
 * @abandon: popcornd could not make the process, or has stayed away.
 * @can_wait: whether the request still stands, now that popcornd has been away
 *	      for @away jiffies. It must not sleep.
 *
 * Exactly one of the first two is called, with no lock held.
 */
struct launch_ops {
	long (*enter)(void *context);
	void (*abandon)(void *context, int err);
	bool (*can_wait)(void *context, unsigned long away);
};

/*
 * Never waits. Returns 0, -ENOENT without popcornd if the request cannot wait
 * for it, -EAGAIN past LAUNCH_MAX_PENDING or -ENOMEM.
 */
int launch_request(const struct launch_ops *ops, void *context);

#endif /* _POPCORN_CORE_LAUNCH_H */
