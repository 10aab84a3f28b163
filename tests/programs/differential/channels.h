/* SPDX-License-Identifier: GPL-2.0 */
/* Steps on pipes and sockets. None blocks. */
#ifndef DIFFERENTIAL_CHANNELS_H
#define DIFFERENTIAL_CHANNELS_H

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record.h"

/* How much more than this TCP takes at once depends on the connection's past. */
#define TCP_MOST 2000

enum { PIPE, STREAM, TCP, DATAGRAMS, UDP, CHANNELS };

static struct channel {
	int in, out;
	struct sockaddr_in address;
} channels[CHANNELS];

static volatile sig_atomic_t broken_pipes;

static void on_broken_pipe(int number)
{
	broken_pipes++;
}

static int bound_socket(int type, struct sockaddr_in *address)
{
	int fd = socket(AF_INET, type, 0);
	socklen_t len = sizeof(*address);

	*address = (struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	NEED(fd >= 0 && !bind(fd, (struct sockaddr *)address, len));
	NEED(!getsockname(fd, (struct sockaddr *)address, &len));
	return fd;
}

static struct channel open_channel(int kind)
{
	struct channel made = {};
	int ends[2], listener, on = 1;

	if (kind == PIPE) {
		NEED(!pipe2(ends, O_NONBLOCK));
	} else if (kind == UDP) {
		ends[0] = bound_socket(SOCK_DGRAM | SOCK_NONBLOCK, &made.address);
		ends[1] = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	} else if (kind == TCP) {
		listener = bound_socket(SOCK_STREAM, &made.address);
		NEED(!listen(listener, 1) && (ends[1] = socket(AF_INET, SOCK_STREAM, 0)) >= 0);
		NEED(!connect(ends[1], (struct sockaddr *)&made.address, sizeof(made.address)));
		NEED(!setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
		NEED((ends[0] = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0);
		NEED(!close(listener));
	} else {
		int type = kind == STREAM ? SOCK_STREAM : SOCK_DGRAM;

		NEED(!socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends));
	}
	made.in = ends[0];
	made.out = ends[1];
	return made;
}

static void make_channels(void)
{
	NEED(signal(SIGPIPE, on_broken_pipe) != SIG_ERR);
	for (int kind = 0; kind < CHANNELS; kind++)
		channels[kind] = open_channel(kind);
}

static void empty_channel(int kind)
{
	long len;

	do {
		len = note_call("left", read(channels[kind].in, inbox, LARGEST));
		note_bytes(inbox, len);
	} while (len >= 0 && kind >= DATAGRAMS);
}

static void send_on(struct channel *channel, int kind)
{
	size_t len = kind == TCP ? roll(TCP_MOST) : roll_size();
	unsigned char *bytes = roll_bytes();
	struct iovec parts[] = { { bytes, len / 2 }, { noise, len - len / 2 } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };

	if (kind == UDP)
		note_call("sendto", sendto(channel->out, bytes, len, 0,
					   (struct sockaddr *)&channel->address,
					   sizeof(channel->address)));
	else if (kind == PIPE || roll(3))
		note_call("write", write(channel->out, bytes, len));
	else
		note_call("sendmsg", sendmsg(channel->out, &message, MSG_NOSIGNAL));
}

static void channel_send(int kind)
{
	send_on(&channels[kind], kind);
}

static void channel_receive(int kind)
{
	size_t len = 1 + roll_size() % LARGEST;
	struct iovec parts[] = { { inbox, len / 2 }, { inbox + len / 2, len - len / 2 } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	int fd = channels[kind].in;

	if (kind == PIPE || roll(2)) {
		note_bytes(inbox, note_call("read", read(fd, inbox, len)));
	} else {
		note_bytes(inbox, note_call("recvmsg", recvmsg(fd, &message, roll(2) * MSG_PEEK)));
		note("flags", message.msg_flags);
	}
}

static void channel_look(int kind)
{
	struct pollfd ends[] = {
		{ channels[kind].in, POLLIN, 0 }, { channels[kind].out, POLLOUT, 0 },
	};
	int waiting;

	if (roll(2)) {
		NEED(!ioctl(channels[kind].in, FIONREAD, &waiting));
		note("FIONREAD", waiting);
	} else {
		note_call("poll", poll(ends, 2, 0));
		note("revents", ends[0].revents << 8 | ends[1].revents);
	}
}

/* On a channel of its own, since the damage lasts. */
static void channel_break(int kind)
{
	struct channel channel = open_channel(kind);
	bool shut = (kind == STREAM || kind == DATAGRAMS) && roll(2);

	broken_pipes = 0;
	if (kind == UDP)
		NEED(!connect(channel.out, (struct sockaddr *)&channel.address,
			      sizeof(channel.address)));
	for (int sends = roll(3); sends; sends--)
		send_on(&channel, kind);
	NEED(!(shut ? shutdown(channel.in, SHUT_RD) : close(channel.in)));
	send_on(&channel, kind);
	send_on(&channel, kind);
	note("SIGPIPE", broken_pipes);
	NEED(!close(channel.out) && !(shut && close(channel.in)));
}

#endif
