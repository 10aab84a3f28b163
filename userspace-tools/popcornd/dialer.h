/* SPDX-License-Identifier: GPL-2.0 */
/* Calling the nodes to which there is no link, or whose link needs a new connection. */
#ifndef POPCORND_DIALER_H
#define POPCORND_DIALER_H

#include <stdint.h>

#include "popcornd/handshake.h"

struct call {
	pid_t pid;
	int64_t started_ms;
	int64_t due_ms;
	unsigned int failures;
	unsigned int knocks;
	unsigned int extra_s;	/* beyond HANDSHAKE_TIMEOUT_S */
};

/* All zero to begin with. */
struct dialer {
	struct call calls[POPCORN_MAX_NODES];
};

/* Starts the calls that are due. Returns the milliseconds to the next one, or -1. */
int dialer_run(struct dialer *dialer, const struct config *config, const struct popcorn_links *links);
void dialer_reaped(struct dialer *dialer, const struct config *config, pid_t pid,
		   enum handshake_result result);
/* A node has knocked: stop waiting to call those with higher ids. */
void dialer_hurry(struct dialer *dialer, const struct config *config);
void dialer_stop(struct dialer *dialer);

#endif
