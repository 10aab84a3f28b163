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

#endif /* _POPCORN_CORE_DAEMON_H */
