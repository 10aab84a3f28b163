// SPDX-License-Identifier: GPL-2.0
/* Calling the nodes to which there is no link, or whose link needs a new connection. */

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "popcornd/child.h"
#include "popcornd/dialer.h"

/* The pause between calls doubles this often, from 250 ms to 2 s. */
#define FIRST_PAUSE_MS 250
#define MAX_DOUBLINGS 3
/* A node takes a moment to call back, so its silence counts only after some knocks. */
#define PATIENCE_KNOCKS 3

static void pause_calls(struct call *call)
{
	call->pid = 0;
	call->due_ms = now_ms() + (FIRST_PAUSE_MS << MIN(call->failures, MAX_DOUBLINGS));
	call->failures++;
}

static void start_call(struct call *call, const struct config *config, unsigned int node,
		       bool has_link)
{
	call->started_ms = now_ms();
	call->pid = child_fork_tied(config->device, -1);
	if (!call->pid)
		_exit(handshake_call(config, node, HANDSHAKE_TIMEOUT_S + call->extra_s, has_link));
	if (call->pid < 0) {
		record_offline(config, node, "popcornd cannot fork to call it; free some memory or processes");
		pause_calls(call);
	}
}

static bool needs_call(const struct config *config, unsigned int node, uint32_t need)
{
	if (need == POPCORN_LINK_NEW)
		return node != config->nodes.self;
	return need != POPCORN_LINK_FINE && config->nodes.self < node;
}

int dialer_run(struct dialer *dialer, const struct config *config, const struct popcorn_links *links)
{
	int64_t now = now_ms(), wait = -1;

	for (unsigned int node = 0; node < config->nodes.count; node++) {
		struct call *call = &dialer->calls[node];
		uint32_t need = links->nodes[node].need;

		if (!needs_call(config, node, need)) {
			call->failures = 0;
			call->knocks = 0;
			call->extra_s = 0;
			continue;
		}
		/* Programs are waiting. */
		if (need == POPCORN_LINK_RESUME)
			call->due_ms = MIN(call->due_ms, call->started_ms + FIRST_PAUSE_MS);
		if (!call->pid && call->due_ms <= now)
			start_call(call, config, node, need != POPCORN_LINK_NEW);
		if (!call->pid && (wait < 0 || call->due_ms - now < wait))
			wait = call->due_ms - now;
	}
	return wait;
}

void dialer_reaped(struct dialer *dialer, const struct config *config, pid_t pid,
		   enum handshake_result result)
{
	for (unsigned int node = 0; node < config->nodes.count; node++) {
		struct call *call = &dialer->calls[node];

		if (call->pid != pid)
			continue;
		pause_calls(call);
		call->knocks = result == HANDSHAKE_KNOCKED ? call->knocks + 1 : 0;
		if (call->knocks > PATIENCE_KNOCKS)
			record_offline(config, node,
				       "it answers, but does not call back; run \"popcorn check\" on that node");
		if (result != HANDSHAKE_TIMED_OUT)
			continue;
		call->extra_s = MIN(2 * call->extra_s + HANDSHAKE_TIMEOUT_S,
				    HANDSHAKE_MAX_TIMEOUT_S - HANDSHAKE_TIMEOUT_S);
		record_offline(config, node,
			       "it accepts the connection and then says nothing; unless a node is overloaded, check that popcornd is what listens there");
	}
}

void dialer_hurry(struct dialer *dialer, const struct config *config)
{
	for (unsigned int node = config->nodes.self + 1; node < config->nodes.count; node++) {
		dialer->calls[node].due_ms = 0;
		dialer->calls[node].failures = 0;
	}
}

void dialer_stop(struct dialer *dialer)
{
	for (unsigned int node = 0; node < POPCORN_MAX_NODES; node++) {
		pid_t pid = dialer->calls[node].pid;

		if (pid && !kill(pid, SIGKILL))
			waitpid(pid, NULL, 0);
	}
}
