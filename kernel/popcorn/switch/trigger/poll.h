/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The page by which a thread is told to stop at a migration point. The process
 * maps it read-only. The kernel pins a private copy, and never reads from it.
 */
#ifndef _POPCORN_SWITCH_TRIGGER_POLL_H
#define _POPCORN_SWITCH_TRIGGER_POLL_H

#include <linux/types.h>
#include <uapi/linux/popcorn_switch.h>

struct popcorn_poll_page *sw_poll_pin(unsigned long thread_pointer, unsigned int gup_flags);
void sw_poll_unpin(struct popcorn_poll_page *poll);

#endif /* _POPCORN_SWITCH_TRIGGER_POLL_H */
