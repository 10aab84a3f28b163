// SPDX-License-Identifier: GPL-2.0
/* Answering calls, which may come from anyone. */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "popcornd/child.h"
#include "popcornd/listener.h"
#include "popcornd/log.h"

#define BACKLOG 128
/* Each kind of refusal is logged at most this often. */
#define QUIET_MS 60000

static int listen_on(const struct sockaddr *address, socklen_t len)
{
	int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -1;
	/* Links from an earlier popcornd may still have the port. */
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	/* An IPv6 address cannot be bound for a second or two after it is added. */
	setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){ 1 }, sizeof(int));
	if (address->sa_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	if (!bind(fd, address, len) && !listen(fd, BACKLOG))
		return fd;
	err = errno;
	close(fd);
	errno = err;
	return -1;
}

static int listen_everywhere(unsigned int port)
{
	const struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	const struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = htons(port) };
	int fd = listen_on((const struct sockaddr *)&ipv6, sizeof(ipv6));

	if (fd < 0 && errno == EAFNOSUPPORT)
		fd = listen_on((const struct sockaddr *)&ipv4, sizeof(ipv4));
	return fd;
}

bool listener_open(struct listener *listener, const struct node *self, struct error *error)
{
	struct addrinfo *address;

	*listener = (struct listener){ .fd = -1 };
	/* What this node's name means to the others cannot be known here. */
	if (self->is_name) {
		listener->fd = listen_everywhere(self->port);
	} else if (!node_resolve(self, &address)) {
		listener->fd = listen_on(address->ai_addr, address->ai_addrlen);
		freeaddrinfo(address);
	}
	if (listener->fd < 0)
		return fail(error, "cannot listen on port %u of %s: %m; free the port, or choose another in the nodes file",
			    self->port, self->host);
	return true;
}

static void hang_up(struct caller *caller)
{
	if (caller->pid && !kill(caller->pid, SIGKILL))
		waitpid(caller->pid, NULL, 0);
	caller->pid = 0;
}

static unsigned int count_from(const struct listener *listener, const char *address)
{
	unsigned int count = 0;

	for (size_t i = 0; i < LISTENER_MAX_CALLERS; i++)
		count += !strcmp(listener->callers[i].address, address);
	return count;
}

/* With no place free, the address that has the most calls loses its oldest. */
static struct caller *make_room(struct listener *listener)
{
	struct caller *loser = listener->callers;
	unsigned int most = 0;

	for (size_t i = 0; i < LISTENER_MAX_CALLERS; i++) {
		struct caller *caller = &listener->callers[i];
		unsigned int count;

		if (!caller->pid)
			return caller;
		count = count_from(listener, caller->address);
		if (count > most || (count == most && caller->since_ms < loser->since_ms)) {
			most = count;
			loser = caller;
		}
	}
	hang_up(loser);
	return loser;
}

void listener_accept(struct listener *listener, const struct config *config)
{
	struct sockaddr_storage address;
	socklen_t len = sizeof(address);
	struct caller *caller;
	pid_t pid;
	int fd;

	fd = accept4(listener->fd, (struct sockaddr *)&address, &len, SOCK_CLOEXEC);
	if (fd < 0)
		return;

	caller = make_room(listener);
	pid = child_fork_tied(config->device, fd);
	if (!pid)
		_exit(handshake_answer(config, fd));
	close(fd);
	if (pid < 0)
		return;

	*caller = (struct caller){ .pid = pid, .since_ms = now_ms() };
	getnameinfo((struct sockaddr *)&address, len, caller->address, sizeof(caller->address),
		    NULL, 0, NI_NUMERICHOST);
}

static void log_refusal(struct listener *listener, const struct caller *caller,
			enum handshake_result result)
{
	static const char *const causes[HANDSHAKE_NR_RESULTS] = {
		[HANDSHAKE_WRONG_KEY] = "wrong key",
		[HANDSHAKE_MISMATCH] = "its version, page size or nodes file differs",
		[HANDSHAKE_FAILED] = "the handshake failed",
		[HANDSHAKE_TIMED_OUT] = "the handshake took too long",
	};

	if (!causes[result] || now_ms() < listener->quiet_until_ms[result])
		return;
	listener->quiet_until_ms[result] = now_ms() + QUIET_MS;
	log_line(LOG_NOTICE, "refused a call from %s: %s", caller->address, causes[result]);
}

bool listener_reaped(struct listener *listener, pid_t pid, enum handshake_result result)
{
	for (size_t i = 0; i < LISTENER_MAX_CALLERS; i++) {
		struct caller *caller = &listener->callers[i];

		if (caller->pid == pid) {
			caller->pid = 0;
			log_refusal(listener, caller, result);
			return true;
		}
	}
	return false;
}

void listener_stop(struct listener *listener)
{
	for (size_t i = 0; i < LISTENER_MAX_CALLERS; i++)
		hang_up(&listener->callers[i]);
	close(listener->fd);
}
