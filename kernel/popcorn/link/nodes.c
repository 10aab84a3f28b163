// SPDX-License-Identifier: GPL-2.0
/* The list of nodes, and the link to each. */

#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/uaccess.h>

#include "link/internal.h"
#include "link/nodes.h"

struct workqueue_struct *link_workqueue;
DECLARE_WAIT_QUEUE_HEAD(link_changes);
static atomic_t generation;

/*
 * A change to the list or to links[] takes both locks, so either will do for
 * reading. A link stays in links[] after it has gone down, until the next one
 * comes. Receiver threads never take the mutex, since its holder waits for them.
 */
static DEFINE_MUTEX(change_mutex);
static const struct link_observer *observer __ro_after_init;
static DEFINE_SPINLOCK(nodes_lock);
static struct popcorn_nodes list;
static struct link *links[POPCORN_MAX_NODES];
static char reasons[POPCORN_MAX_NODES][POPCORN_REASON_SIZE];	/* under nodes_lock */
static u64 resumes[POPCORN_MAX_NODES];				/* the same */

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

static struct link *online_link(u32 node)
{
	struct link *link = live_link(node);

	return link && link_is_online(link) && !link->drained ? link : NULL;
}

struct link *link_get(int node)
{
	struct link *link;

	guard(spinlock)(&nodes_lock);
	link = live_link(node);
	if (!link || link->drained)
		return NULL;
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
		if (online_link(node))
			online |= BIT(node);
	return online;
}

static const char *offline_reason(u32 node)
{
	const struct link *link = live_link(node);

	if (link && link->drained)
		return "drained; reboot it, or use \"popcorn drain --undo\"";
	if (reasons[node][0])
		return reasons[node];
	return link ? "it is silent; the link may still resume" : "connecting";
}

bool link_node_state(int node, struct link_node_state *state)
{
	const struct link *link;

	guard(spinlock)(&nodes_lock);
	if (node < 0 || node >= list.nr_nodes)
		return false;

	link = online_link(node);
	strscpy(state->address, list.nodes[node].address);
	strscpy(state->reason, offline_reason(node));
	state->self = node == list.this_node;
	state->online = link;
	state->encrypted = link && link->encrypted;
	state->isa = link ? link->isa : LINK_THIS_ISA;
	return true;
}

static struct popcorn_link_state link_state(int node)
{
	const struct link *link;

	guard(spinlock)(&nodes_lock);
	link = live_link(node);
	return (struct popcorn_link_state){
		.id = link ? link->id : 0,
		.resumes = resumes[node],
		.need = link ? READ_ONCE(link->need) : POPCORN_LINK_NEW,
	};
}

int link_get_links(struct popcorn_links __user *arg)
{
	struct popcorn_link_state state;

	for (int node = 0; node < POPCORN_MAX_NODES; node++) {
		state = link_state(node);
		if (copy_to_user(&arg->nodes[node], &state, sizeof(state)))
			return -EFAULT;
	}
	return 0;
}

unsigned int link_generation(void)
{
	return atomic_read_acquire(&generation);
}

void link_report_need(void)
{
	atomic_inc_return_release(&generation);
	wake_up_interruptible(&link_changes);
}

void link_report_resumed(struct link *link)
{
	char cause[LINK_CAUSE_SIZE];

	scoped_guard(mutex, &link->lock)
		strscpy(cause, link->cause);
	scoped_guard(spinlock, &nodes_lock) {
		resumes[link->node]++;
		reasons[link->node][0] = '\0';
	}
	observer->resumed(link, cause);
}

void link_report_down(const struct link *link)
{
	scoped_guard(spinlock, &nodes_lock)
		snprintf(reasons[link->node], POPCORN_REASON_SIZE, "the link went down: %s",
			 link->cause);
	observer->down(link, link->cause);
	link_report_need();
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

static int start_link(const struct popcorn_link *request, struct socket *sock, bool encrypted)
{
	struct task_struct *receiver;
	struct link *link = link_create(request, sock, encrypted, &receiver);

	if (IS_ERR(link))
		return PTR_ERR(link);
	drop_link(request->node, "the peer has lost its end, and started a new link");
	scoped_guard(spinlock, &nodes_lock)
		links[request->node] = link;
	observer->up(link, encrypted);
	link_report_need();
	wake_up_process(receiver);
	return 0;
}

static int use_socket(const struct popcorn_link *request, struct socket *sock, bool encrypted)
{
	struct link *link = links[request->node];

	lockdep_assert_held(&change_mutex);
	if (link && !link_is_up(link))
		link = NULL;
	/* A handshake that was slow must not end a link that a later one has made. */
	if (request->purpose == POPCORN_LINK_NEW)
		return link && link->id != request->old_id ? -ESTALE :
							     start_link(request, sock, encrypted);
	if (!link || link->id != request->id)
		return -ESTALE;
	if (link->isa != request->isa || link->encrypted != encrypted)
		return -EINVAL;
	return link_offer(link, sock, request->purpose);
}

int link_add(const struct popcorn_link *request)
{
	u32 node = request->node;
	bool trusted, encrypted;
	struct socket *sock;
	int err;

	guard(mutex)(&change_mutex);
	if (!is_peer(node) || request->isa >= LINK_NR_ISAS || request->purpose >= POPCORN_LINK_FINE)
		return -EINVAL;

	trusted = list.nodes[node].flags & list.nodes[list.this_node].flags & POPCORN_NODE_TRUSTED;
	sock = link_adopt_socket(request->fd, trusted, &encrypted);
	if (IS_ERR(sock))
		return PTR_ERR(sock);
	err = use_socket(request, sock, encrypted);
	if (err)
		sockfd_put(sock);
	return err;
}

int link_set_offline(const struct popcorn_offline *request)
{
	u32 node = request->node;

	guard(spinlock)(&nodes_lock);
	if (!is_peer(node) || !is_printable(request->reason, sizeof(request->reason)))
		return -EINVAL;
	if (online_link(node) || !strcmp(reasons[node], request->reason))
		return 0;
	strscpy(reasons[node], request->reason);
	return 1;
}

int link_drain(const struct popcorn_drain *request)
{
	struct link *link;

	guard(spinlock)(&nodes_lock);
	if (!is_peer(request->node) || request->drained > 1)
		return -EINVAL;
	link = live_link(request->node);
	if (!link)
		return -ENOLINK;
	WRITE_ONCE(link->drained, request->drained);
	return 0;
}

int __init link_init(const struct link_observer *on_change)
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
