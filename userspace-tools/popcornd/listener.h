/* SPDX-License-Identifier: GPL-2.0 */
/* Answering calls, which may come from anyone. */
#ifndef POPCORND_LISTENER_H
#define POPCORND_LISTENER_H

#include <netinet/in.h>
#include <stdint.h>

#include "popcornd/handshake.h"

/* Enough for every node to call at once. */
#define LISTENER_MAX_CALLERS POPCORN_MAX_NODES

struct caller {
	pid_t pid;
	int64_t since_ms;
	char address[INET6_ADDRSTRLEN];
};

struct listener {
	int fd;
	struct caller callers[LISTENER_MAX_CALLERS];
	int64_t quiet_until_ms[HANDSHAKE_NR_RESULTS];
};

bool listener_open(struct listener *listener, const struct node *self, struct error *error);
/* Answers one call, if there is one. */
void listener_accept(struct listener *listener, const struct config *config);
/* Returns whether the process was one of the listener's. */
bool listener_reaped(struct listener *listener, pid_t pid, enum handshake_result result);
void listener_stop(struct listener *listener);

#endif
