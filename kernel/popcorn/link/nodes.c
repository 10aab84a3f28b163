// SPDX-License-Identifier: GPL-2.0
/* The list of nodes, and the link to each. */

#include <linux/ctype.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "link/internal.h"
#include "link/nodes.h"

struct workqueue_struct *link_workqueue;
DECLARE_WAIT_QUEUE_HEAD(link_changes);

/*
 * A change to the list or to links[] takes both locks, so either will do for
 * reading. A link stays in links[] after it has gone down, until the next one
 * comes. Receiver threads never take the mutex, since its holder waits for them.
 */
static DEFINE_MUTEX(change_mutex);
static link_observer_t *observer __ro_after_init;
static DEFINE_SPINLOCK(nodes_lock);
static struct popcorn_nodes list;
static struct link *links[POPCORN_MAX_NODES];
static char reasons[POPCORN_MAX_NODES][POPCORN_REASON_SIZE];	/* under nodes_lock */

static bool is_peer(u32 node)
{
	return node < list.nr_nodes && node != list.this_node;
}

static struct link *live_link(u32 node)
{
	lockdep_assert_held(&nodes_lock);
	if (node < POPCORN_MAX_NODES && links[node] && link_is_up(links[node]))
		return links[node];
	return NULL;
}

struct link *link_get(int node)
{
	struct link *link;

	guard(spinlock)(&nodes_lock);
	link = live_link(node);
	if (link)
		link_hold(link);
	return link;
}

int link_this_node(void)
{
	guard(spinlock)(&nodes_lock);
	return list.nr_nodes ? (int)list.this_node : -1;
}

unsigned int link_nr_nodes(void)
{
	guard(spinlock)(&nodes_lock);
	return list.nr_nodes;
}

u32 link_online_nodes(void)
{
	u32 online = 0;

	guard(spinlock)(&nodes_lock);
	for (u32 node = 0; node < list.nr_nodes; node++)
		if (live_link(node))
			online |= BIT(node);
	return online;
}

bool link_node_state(int node, struct link_node_state *state)
{
	const struct link *link;

	guard(spinlock)(&nodes_lock);
	if (node < 0 || node >= list.nr_nodes)
		return false;

	link = live_link(node);
	strscpy(state->address, list.nodes[node].address);
	strscpy(state->reason, reasons[node][0] ? reasons[node] : "connecting");
	state->self = node == list.this_node;
	state->online = link;
	state->encrypted = link && link->encrypted;
	state->isa = link ? link->isa : LINK_THIS_ISA;
	return true;
}

static void report_change(const struct link *link, const char *cause)
{
	observer(link, link->encrypted, cause);
	wake_up_interruptible(&link_changes);
}

void link_report_down(const struct link *link)
{
	scoped_guard(spinlock, &nodes_lock)
		snprintf(reasons[link->node], POPCORN_REASON_SIZE, "the link went down: %s",
			 link->cause);
	report_change(link, link->cause);
}

static void drop_link(u32 node, const char *cause)
{
	struct link *link = links[node];

	lockdep_assert_held(&change_mutex);
	scoped_guard(spinlock, &nodes_lock)
		links[node] = NULL;
	if (link)
		link_destroy(link, cause);
	scoped_guard(spinlock, &nodes_lock)
		reasons[node][0] = '\0';
}

static bool is_printable(const char *text, size_t size)
{
	size_t len = strnlen(text, size);

	for (size_t i = 0; i < len; i++)
		if (!isascii(text[i]) || !isprint(text[i]))
			return false;
	return len && len < size;
}

static bool list_is_valid(const struct popcorn_nodes *nodes)
{
	if (nodes->nr_nodes > POPCORN_MAX_NODES || nodes->this_node >= nodes->nr_nodes)
		return false;

	for (u32 i = 0; i < nodes->nr_nodes; i++) {
		const struct popcorn_node *node = &nodes->nodes[i];

		if (!is_printable(node->address, sizeof(node->address)) ||
		    strchr(node->address, ' ') || (node->flags & ~POPCORN_NODE_TRUSTED))
			return false;
	}
	return true;
}

static bool node_is_unchanged(const struct popcorn_nodes *new, u32 node)
{
	return node < new->nr_nodes && new->nodes[node].flags == list.nodes[node].flags &&
	       !strcmp(new->nodes[node].address, list.nodes[node].address);
}

int link_set_nodes(const struct popcorn_nodes *new)
{
	if (!list_is_valid(new))
		return -EINVAL;

	guard(mutex)(&change_mutex);
	for (u32 node = 0; node < list.nr_nodes; node++) {
		if (memcmp(new->key_id, list.key_id, sizeof(list.key_id)))
			drop_link(node, "the key changed");
		else if (new->this_node != list.this_node ||
			 !node_is_unchanged(new, list.this_node) || !node_is_unchanged(new, node))
			drop_link(node, "the list of nodes changed");
	}
	scoped_guard(spinlock, &nodes_lock)
		list = *new;
	return 0;
}

int link_add(const struct popcorn_link *request)
{
	struct task_struct *receiver;
	u32 node = request->node;
	struct link *link;
	bool trusted;

	guard(mutex)(&change_mutex);
	if (!is_peer(node) || request->isa >= LINK_NR_ISAS || request->reserved)
		return -EINVAL;

	trusted = list.nodes[node].flags & list.nodes[list.this_node].flags & POPCORN_NODE_TRUSTED;
	link = link_create(request->fd, node, request->isa, trusted, &receiver);
	if (IS_ERR(link))
		return PTR_ERR(link);

	drop_link(node, "the peer connected again");
	scoped_guard(spinlock, &nodes_lock)
		links[node] = link;
	report_change(link, NULL);
	wake_up_process(receiver);
	return 0;
}

int link_set_offline(const struct popcorn_offline *request)
{
	u32 node = request->node;

	guard(spinlock)(&nodes_lock);
	if (!is_peer(node) || !is_printable(request->reason, sizeof(request->reason)))
		return -EINVAL;
	if (live_link(node) || !strcmp(reasons[node], request->reason))
		return 0;
	strscpy(reasons[node], request->reason);
	return 1;
}

int __init link_init(link_observer_t *on_change)
{
	observer = on_change;
	/* Heartbeats must get out however busy the node is. */
	link_workqueue = alloc_workqueue("popcorn-link", WQ_HIGHPRI, 0);
	return link_workqueue ? 0 : -ENOMEM;
}

void link_exit(void)
{
	scoped_guard(mutex, &change_mutex)
		for (u32 node = 0; node < list.nr_nodes; node++)
			drop_link(node, "the module is being unloaded");
	destroy_workqueue(link_workqueue);
}
