/* SPDX-License-Identifier: GPL-2.0 */
/* Pairing a process with its shadow, and what ends that. */
#ifndef _POPCORN_SWITCH_PAIRING_H
#define _POPCORN_SWITCH_PAIRING_H

#include "switch/process.h"

struct link *sw_pick_peer(void);
int sw_other_node(const struct sw_process *process);

int sw_pair(struct sw_process *process, struct link *link);
struct sw_process *sw_find_pairing(struct link *link, const struct sw_header *header);

/* With the process's lock held. */
void sw_disconnect(struct sw_process *process);
void sw_closed(struct sw_process *process, const struct sw_close *close);
__printf(2, 3) void sw_fail_locked(struct sw_process *process, const char *fmt, ...);

__printf(2, 3) void sw_fail(struct sw_process *process, const char *fmt, ...);
void sw_fail_by_signal(struct sw_process *process, int signr);
void sw_link_down(struct link *link);
void sw_pairing_exit(void);

/*
 * Wait on the process's queue with @wait_event, a wait_event_*_timeout(), and return as that does.
 * Time in which the link is away does not count towards @ms.
 */
#define sw_wait_for_peer(wait_event, process, condition, ms)				\
({											\
	struct sw_process *__process = (process);					\
	long __left = msecs_to_jiffies(ms), __result;					\
	unsigned long __end = jiffies - READ_ONCE(__process->away) + __left;		\
											\
	do {										\
		__result = wait_event(__process->wait, condition, __left);		\
		__left = __end - (jiffies - READ_ONCE(__process->away));		\
	} while (!__result && __left > 0);						\
	__result;									\
})

#endif /* _POPCORN_SWITCH_PAIRING_H */
