// SPDX-License-Identifier: GPL-2.0
/* popcornd's main loop, which never blocks on the network. */

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "popcornd/dialer.h"
#include "popcornd/follower.h"
#include "popcornd/log.h"
#include "popcornd/serve.h"

struct server {
	const struct config *config;
	struct listener *listener;
	struct dialer dialer;
	int daemon;
	int signals;
	bool stop;
};

static sigset_t handled_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	return set;
}

void serve_hold_signals(void)
{
	sigset_t set = handled_signals();

	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* Whoever started us may have left these ignored. */
	signal(SIGALRM, SIG_DFL);
	signal(SIGCHLD, SIG_DFL);
}

static enum handshake_result result_of(int status)
{
	if (WIFEXITED(status) && WEXITSTATUS(status) < HANDSHAKE_NR_RESULTS)
		return WEXITSTATUS(status);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? HANDSHAKE_TIMED_OUT :
								    HANDSHAKE_FAILED;
}

/* Every process of a follower's tree is our child, and needs only reaping. */
static void reap_children(struct server *server)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		enum handshake_result result = result_of(status);

		if (!listener_reaped(server->listener, pid, result))
			dialer_reaped(&server->dialer, server->config, pid, result);
		else if (result == HANDSHAKE_KNOCKED)
			dialer_hurry(&server->dialer, server->config);
	}
}

static void take_signal(struct server *server)
{
	struct signalfd_siginfo info;

	if (read(server->signals, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGCHLD)
		reap_children(server);
	else if (info.ssi_signo == SIGHUP)
		log_line(LOG_NOTICE, "ignoring SIGHUP; restart popcornd to read its files again");
	else
		server->stop = true;
}

static bool serve_once(struct server *server, struct error *error)
{
	enum { DAEMON, SIGNALS, LISTENER };
	struct pollfd fds[] = {
		[DAEMON] = { .fd = server->daemon, .events = POLLIN | POLLPRI },
		[SIGNALS] = { .fd = server->signals, .events = POLLIN },
		[LISTENER] = { .fd = server->listener->fd, .events = POLLIN },
	};
	struct popcorn_links links;

	if (ioctl(server->daemon, POPCORN_IOC_GET_LINKS, &links))
		return fail(error, "cannot ask the module for its links: %m; restart popcornd");
	if (poll(fds, ARRAY_SIZE(fds), dialer_run(&server->dialer, server->config, &links)) < 0)
		return errno == EINTR || errno == ENOMEM ||
		       fail(error, "cannot wait for work: %m; restart popcornd");

	if (fds[DAEMON].revents & POLLIN)
		follower_launch(server->config, server->daemon);
	if (fds[SIGNALS].revents)
		take_signal(server);
	if (fds[LISTENER].revents)
		listener_accept(server->listener, server->config);
	return true;
}

bool serve(const struct config *config, int daemon, struct listener *listener, struct error *error)
{
	struct server server = { .config = config, .daemon = daemon, .listener = listener };
	sigset_t set = handled_signals();
	bool ok = true;

	server.signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (server.signals < 0)
		return fail(error, "cannot watch for signals: %m; use a kernel with signalfd");
	while (ok && !server.stop)
		ok = serve_once(&server, error);

	dialer_stop(&server.dialer);
	listener_stop(listener);
	close(server.signals);
	return ok;
}
