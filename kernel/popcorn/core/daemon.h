/* SPDX-License-Identifier: GPL-2.0 */
/* The module's side of popcornd. */
#ifndef _POPCORN_CORE_DAEMON_H
#define _POPCORN_CORE_DAEMON_H

#include <linux/types.h>

/* Whether current may make popcornd's ioctls. */
bool daemon_is_permitted(void);
bool daemon_is_running(void);
/* Returns the daemon descriptor. */
int daemon_attach(void);
/* Fails the requests that still wait. The links are down. */
void daemon_exit(void);

#endif /* _POPCORN_CORE_DAEMON_H */
