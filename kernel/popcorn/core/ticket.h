/* SPDX-License-Identifier: GPL-2.0 */
/* A request for a process, on its way through popcornd. */
#ifndef _POPCORN_CORE_TICKET_H
#define _POPCORN_CORE_TICKET_H

#include <linux/list.h>

#include "core/launch.h"

/**
 * struct ticket - a call of launch_request()
 * @node: in the queue, until popcornd takes the ticket.
 * @ops: whoever swaps this for NULL redeems or abandons it.
 * @context: their argument.
 * @taker: the process id of the popcornd that took it.
 * @give_back: puts it in the queue again.
 */
struct ticket {
	struct list_head node;
	const struct launch_ops *ops;
	void *context;
	pid_t taker;
	void (*give_back)(struct ticket *ticket);
};

/* Both consume the ticket, even on failure. */
int ticket_to_fd(struct ticket *ticket);
void ticket_free(struct ticket *ticket, int err);

#endif /* _POPCORN_CORE_TICKET_H */
