/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The interface of /dev/popcorn. */
#ifndef _UAPI_LINUX_POPCORN_H
#define _UAPI_LINUX_POPCORN_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define POPCORN_EXIT_DIVERGED	120
#define POPCORN_EXIT_PEER_LOST	121
#define POPCORN_EXIT_NO_START	125

#define POPCORN_MAX_NODES	32

#define POPCORN_TIMEOUT_MIN_MS		1000
#define POPCORN_TIMEOUT_DEFAULT_MS	10000
#define POPCORN_TIMEOUT_MAX_MS		86400000

/**
 * struct popcorn_mvx_options - how the caller's next MVX session is to run
 * @timeout_ms: how long one variant waits for another; 0 for the default.
 * @followers: a bit for each node that is to follow; 0 to let the kernel pick.
 * @reserved: must be zero.
 */
struct popcorn_mvx_options {
	__u32 timeout_ms;
	__u32 followers;
	__u32 reserved[6];
};

#define POPCORN_IOC_MAGIC	0xbd

#define POPCORN_IOC_MVX_OPTIONS	_IOW(POPCORN_IOC_MAGIC, 1, struct popcorn_mvx_options)

#endif /* _UAPI_LINUX_POPCORN_H */
