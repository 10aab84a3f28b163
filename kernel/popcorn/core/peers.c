// SPDX-License-Identifier: GPL-2.0
/* Choosing a peer, and the state of the peers in words: /proc/popcorn_peers and events. */

#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "core/daemon.h"
#include "core/event.h"
#include "core/peers.h"
#include "link/nodes.h"

#define PEERS_FILE	"popcorn_peers"
#define NO_DAEMON	"popcornd is not running on this node; start it"

/* Another ISA counts for more than an answer just now: a silent link may yet resume. */
static int merit(const struct link *link)
{
	return 2 * (link_isa(link) != LINK_THIS_ISA) +
	       (link_silence(link) < msecs_to_jiffies(LINK_RESUME_MS));
}

struct link *peers_pick(void)
{
	struct link *link, *best = NULL;
	int node;

	for (node = 0; node < POPCORN_MAX_NODES; node++) {
		link = link_get(node);
		if (!link)
			continue;
		if (!best || merit(link) > merit(best))
			swap(best, link);
		if (link)
			link_put(link);
	}
	return best;
}

static void report_up(const struct link *link, bool encrypted)
{
	const char *isa = link_isa_name(link_isa(link));
	struct event *event = event_begin("link-up", NULL, "the link to node %d (%s) is up, %s",
					  link_node(link), isa,
					  encrypted ? "encrypted" : "unencrypted");

	event_number(event, "node", link_node(link));
	event_text(event, "isa", "%s", isa);
	event_end(event);
}

static void report_resumed(const struct link *link, const char *cause)
{
	unsigned int silent_ms = jiffies_to_msecs(link_silence(link));
	struct event *event = event_begin("link-resumed", NULL,
					  "the link to node %d has resumed after %u ms: %s",
					  link_node(link), silent_ms, cause);

	event_number(event, "node", link_node(link));
	event_text(event, "cause", "%s", cause);
	event_number(event, "silent_ms", silent_ms);
	event_end(event);
}

static void report_down(const struct link *link, const char *cause)
{
	struct event *event = event_begin("link-down", NULL, "the link to node %d is down: %s",
					  link_node(link), cause);

	event_number(event, "node", link_node(link));
	event_text(event, "cause", "%s", cause);
	event_end(event);
}

const struct link_observer peers_observer = {
	.up = report_up,
	.resumed = report_resumed,
	.down = report_down,
};

static const char *offline_reason(const struct link_node_state *state)
{
	return daemon_is_running() ? state->reason : NO_DAEMON;
}

void peers_explain_offline(u32 nodes, char *buf, size_t size)
{
	unsigned int nr_nodes = link_nr_nodes();
	struct link_node_state state;

	if (!nr_nodes) {
		strscpy(buf, NO_DAEMON, size);
		return;
	}

	for (int node = 0; node < POPCORN_MAX_NODES; node++) {
		if (nodes ? !(nodes & BIT(node)) : node >= nr_nodes)
			continue;
		if (!link_node_state(node, &state))
			snprintf(buf, size, "there is no node %d; see \"popcorn status\"", node);
		else if (state.self && nodes)
			snprintf(buf, size, "node %d is this node; name another", node);
		else if (!state.self && !state.online)
			snprintf(buf, size, "node %d is offline: %s", node, offline_reason(&state));
		else
			continue;
		return;
	}

	if (nr_nodes == 1)
		strscpy(buf, "the nodes file lists no other node; add one", size);
	else
		strscpy(buf, "the link has only just come up; try again", size);
}

static int peers_show(struct seq_file *m, void *unused)
{
	struct link_node_state state;

	for (int node = 0; link_node_state(node, &state); node++) {
		seq_printf(m, "%c %d %s ", state.self ? '*' : ' ', node, state.address);
		if (state.self)
			seq_printf(m, "self %s\n", link_isa_name(state.isa));
		else if (state.online)
			seq_printf(m, "online %s %s\n", link_isa_name(state.isa),
				   state.encrypted ? "encrypted" : "trusted");
		else
			seq_printf(m, "offline %s\n", offline_reason(&state));
	}
	return 0;
}

int __init peers_init(void)
{
	return proc_create_single(PEERS_FILE, 0444, NULL, peers_show) ? 0 : -ENOMEM;
}

void peers_exit(void)
{
	remove_proc_entry(PEERS_FILE, NULL);
}
