// SPDX-License-Identifier: GPL-2.0
/* From a connection to a link. */

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <unistd.h>

#include "popcornd/greeting.h"
#include "popcornd/handshake.h"
#include "popcornd/log.h"
#include "popcornd/question.h"
#include "popcornd/tls.h"

/* A cut can leave either end waiting in silence, and only a probe ends that. */
#define PROBE_S 1
#define MAX_PROBES 60
/* While programs wait, a new call is sooner through than TCP's next try. */
#define HASTY_TIMEOUT_MS 2000

/* What a caller wants: a link with @node, or its description of @path. */
struct errand {
	unsigned int node;
	const char *path;
	bool hasty;
};

void record_offline(const struct config *config, unsigned int node, const char *reason)
{
	struct popcorn_offline offline = { .node = node };

	snprintf(offline.reason, sizeof(offline.reason), "%.*s", POPCORN_REASON_SIZE - 1, reason);
	if (ioctl(config->device, POPCORN_IOC_SET_OFFLINE, &offline))
		log_line(LOG_WARNING, "node %u (%s) is offline: %s", node,
			 config->nodes.node[node].address, reason);
}

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

static void watch_connection(int fd, bool on, bool hasty)
{
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_S);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_S);
	set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, MAX_PROBES);
	set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, hasty ? HASTY_TIMEOUT_MS : 0);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, on);
}

static bool hand_over(const struct config *config, SSL *ssl, const struct greeted_peer *peer,
		      uint64_t old_id, struct error *error)
{
	static const char *const deeds[] = {
		[POPCORN_LINK_NEW] = "linked",
		[POPCORN_LINK_RESUME] = "resumed the link",
		[POPCORN_LINK_RENEW] = "renewed the keys",
	};
	const struct popcorn_link link = {
		.fd = SSL_get_fd(ssl),
		.node = peer->node,
		.isa = peer->isa,
		.purpose = peer->purpose,
		.id = peer->link,
		.old_id = old_id,
	};

	watch_connection(link.fd, false, false);
	if (peer->encrypt && !tls_move_to_kernel(ssl, error))
		return false;
	if (ioctl(config->device, POPCORN_IOC_ADD_LINK, &link))
		return fail(error, "the module did not take the connection (%m); see both nodes' logs");
	log_line(peer->purpose == POPCORN_LINK_RENEW ? LOG_DEBUG : LOG_INFO,
		 "%s with node %u (%s), %s", deeds[peer->purpose], peer->node,
		 config->nodes.node[peer->node].address, peer->encrypt ? "encrypted" : "unencrypted");
	return true;
}

static enum handshake_result greet(const struct config *config, SSL *ssl, const struct errand *errand,
				   struct error *error)
{
	struct greeted_peer peer = { .node = errand->node, .question = errand->path };
	struct popcorn_links links = {};

	/* Not before now: the old connection may have come back during the handshake. */
	if (!errand->path && (ioctl(config->device, POPCORN_IOC_GET_LINKS, &links) ||
			      getentropy(&peer.link, sizeof(peer.link)))) {
		error_set(error, "cannot prepare a greeting (%m); restart popcornd");
		return HANDSHAKE_FAILED;
	}
	peer.link |= 1;
	if (!greeting_exchange(ssl, &config->nodes, &links, &peer, error))
		return HANDSHAKE_MISMATCH;
	if (peer.question) {
		bool ok = errand->path ? question_ask(ssl, errand->path, error) :
					 question_answer(ssl, config);

		return ok ? HANDSHAKE_ANSWERED : HANDSHAKE_FAILED;
	}

	if (peer.purpose == POPCORN_LINK_FINE)
		return HANDSHAKE_KNOCKED;
	if (hand_over(config, ssl, &peer, links.nodes[peer.node].id, error))
		return HANDSHAKE_LINKED;
	if (SSL_is_server(ssl))
		record_offline(config, peer.node, error->text);
	return HANDSHAKE_FAILED;
}

static enum handshake_result shake(const struct config *config, int fd, bool client,
				   const struct errand *errand, struct error *error)
{
	enum handshake_result result = HANDSHAKE_FAILED;
	SSL *ssl;

	set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
	watch_connection(fd, true, errand->hasty);
	switch (tls_handshake(config->tls, fd, client, &ssl, error)) {
	case TLS_OK:
		result = greet(config, ssl, errand, error);
		break;
	case TLS_WRONG_KEY:
		result = HANDSHAKE_WRONG_KEY;
		break;
	case TLS_FAILED:
		break;
	}
	SSL_free(ssl);
	return result;
}

static int set_send_timeout(int fd, time_t seconds)
{
	const struct timeval timeout = { .tv_sec = seconds };

	return setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
}

static int connect_to(const struct addrinfo *address, unsigned int port, struct error *error)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && !set_send_timeout(fd, CONNECT_TIMEOUT_S) &&
	    !connect(fd, address->ai_addr, address->ai_addrlen) && !set_send_timeout(fd, 0))
		return fd;

	if (errno == ECONNREFUSED)
		error_set(error, "connection refused on port %u; start popcornd on that node", port);
	else if (errno == EINPROGRESS || errno == EHOSTUNREACH)
		error_set(error, "no answer on port %u; check that the node is up and that no firewall is in the way",
			  port);
	else
		error_set(error, "cannot connect (%m); check the address and this node's routes");
	if (fd >= 0)
		close(fd);
	return -1;
}

static int connect_to_node(const struct node *node, struct error *error)
{
	struct addrinfo *addresses;
	int fd = -1, err;

	/* A name is looked up each time, since a node may come back at another address. */
	err = node_resolve(node, &addresses);
	if (err) {
		error_set(error, "cannot find its address (%s); check the name service",
			  gai_strerror(err));
		return -1;
	}
	for (const struct addrinfo *next = addresses; next && fd < 0; next = next->ai_next)
		fd = connect_to(next, node->port, error);
	freeaddrinfo(addresses);
	return fd;
}

static enum handshake_result call(const struct config *config, const struct errand *errand,
				  unsigned int seconds, struct error *error)
{
	int fd = connect_to_node(&config->nodes.node[errand->node], error);
	enum handshake_result result;

	if (fd < 0)
		return HANDSHAKE_FAILED;
	alarm(seconds);
	result = shake(config, fd, true, errand, error);
	close(fd);
	return result;
}

enum handshake_result handshake_call(const struct config *config, unsigned int node,
				     unsigned int seconds, bool hasty)
{
	const struct errand errand = { .node = node, .hasty = hasty };
	struct error error;
	enum handshake_result result = call(config, &errand, seconds, &error);

	if (result != HANDSHAKE_LINKED && result != HANDSHAKE_KNOCKED)
		record_offline(config, node, error.text);
	return result;
}

bool handshake_ask(const struct config *config, unsigned int node, const char *path,
		   struct error *error)
{
	return call(config, &(struct errand){ .node = node, .path = path }, QUESTION_TIMEOUT_S, error) ==
	       HANDSHAKE_ANSWERED;
}

/* Anyone can make this fail, so a failure says nothing about a node. */
enum handshake_result handshake_answer(const struct config *config, int fd)
{
	struct error error;

	alarm(HANDSHAKE_MAX_TIMEOUT_S);
	return shake(config, fd, false, &(struct errand){}, &error);
}
