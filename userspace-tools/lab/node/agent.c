// SPDX-License-Identifier: GPL-2.0
/*
 * A lab node's process 1: it reaps orphans, and runs commands for the host,
 * which it hears through one virtio serial port.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

static int port;

/* The host always reads, so this wait cannot deadlock. */
static void write_port(const char *data, size_t size)
{
	while (size) {
		struct pollfd writable = { .fd = port, .events = POLLOUT };
		ssize_t done = write(port, data, size);

		if (done >= 0) {
			data += done;
			size -= (size_t)done;
		} else if (errno == EAGAIN || errno == ENOMEM) {
			poll(&writable, 1, -1);
		} else {
			err(1, "writing to the host");
		}
	}
}

void send_frame(uint32_t channel, enum frame_type type, uint32_t value, const void *payload,
		uint32_t size)
{
	struct frame frame = { channel, type, value, size };

	write_port((const char *)&frame, sizeof(frame));
	write_port(payload, size);
}

static void read_port(void)
{
	static char buffer[sizeof(struct frame) + MAX_PAYLOAD];
	static size_t held;
	struct frame frame;
	size_t used = 0;

	while (held < sizeof(buffer)) {
		ssize_t got = read(port, buffer + held, sizeof(buffer) - held);

		if (got <= 0)
			break;
		held += (size_t)got;
	}
	while (held - used >= sizeof(frame)) {
		memcpy(&frame, buffer + used, sizeof(frame));
		if (frame.size > MAX_PAYLOAD)
			errx(1, "the host sent a frame of %u bytes", frame.size);
		if (held - used < sizeof(frame) + frame.size)
			break;
		sessions_receive(&frame, buffer + used + sizeof(frame));
		used += sizeof(frame) + frame.size;
	}
	held -= used;
	memmove(buffer, buffer + used, held);
}

static void reap(int signals)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	while (read(signals, &info, sizeof(info)) > 0)
		continue;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		sessions_child_exited(pid, status);
}

int main(int argc, char **argv)
{
	static struct pollfd fds[2 + SESSION_POLLFDS];
	sigset_t blocked;
	int signals;

	if (argc != 2)
		errx(2, "usage: agent PORT");
	port = open(argv[1], O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (port < 0)
		err(1, "%s", argv[1]);

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signals = signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC);
	if (signals < 0)
		err(1, "signalfd");

	fds[0] = (struct pollfd){ .fd = port, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = signals, .events = POLLIN };
	send_frame(0, FRAME_READY, 0, NULL, 0);
	for (;;) {
		int count = sessions_watch(fds + 2);

		if (poll(fds, (nfds_t)count + 2, -1) < 0)
			continue;
		/* First, while the sessions are still as sessions_watch() saw them. */
		sessions_pump(fds + 2, count);
		if (fds[0].revents)
			read_port();
		if (fds[1].revents)
			reap(signals);
	}
}
