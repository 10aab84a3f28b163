/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a connection to a link. Each handshake has a process of its own, so it
 * may block, and SIGALRM ends it if it takes too long.
 *
 * Both nodes call while there is no link, but only the call of the lower id
 * becomes one, so two calls cannot displace each other. The other call is a
 * knock: it tells its node what is wrong, or else makes the lower one call now.
 * For a link that is to resume or to renew its keys, only the lower id calls.
 */
#ifndef POPCORND_HANDSHAKE_H
#define POPCORND_HANDSHAKE_H

#include "popcornd/config.h"

#define CONNECT_TIMEOUT_S 3
/* A caller doubles its patience after each timeout, so that a busy node can still link. */
#define HANDSHAKE_TIMEOUT_S 10
#define HANDSHAKE_MAX_TIMEOUT_S 80

/* The exit status of the process. */
enum handshake_result {
	HANDSHAKE_LINKED,
	HANDSHAKE_KNOCKED,
	HANDSHAKE_ANSWERED,
	HANDSHAKE_WRONG_KEY,
	HANDSHAKE_MISMATCH,
	HANDSHAKE_FAILED,
	HANDSHAKE_TIMED_OUT,
	HANDSHAKE_NR_RESULTS
};

/* Records the cause of a failure itself. A @hasty call gives up soon if the network fails. */
enum handshake_result handshake_call(const struct config *config, unsigned int node,
				     unsigned int seconds, bool hasty);
enum handshake_result handshake_answer(const struct config *config, int fd);
/* Prints another node's description of a program. */
bool handshake_ask(const struct config *config, unsigned int node, const char *path,
		   struct error *error);

/* Tells the module why a node is offline, and logs that if it is news. */
void record_offline(const struct config *config, unsigned int node, const char *reason);

#endif
