// SPDX-License-Identifier: GPL-2.0
/*
 * link_feed NODE [ID]
 *
 * Stand in for a peer: give the module one end of a loopback connection as the
 * link to NODE, and write standard input to the other, a few bytes at a time.
 * Then hang up, and copy what the module sent to standard output.
 * The link is a new one, whose id is 1; or the connection resumes the link ID.
 */

#include <err.h>
#include <fcntl.h>
#include <linux/popcorn.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static void connect_pair(int *ours, int *theirs)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr = { htonl(INADDR_LOOPBACK) },
	};
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t len = sizeof(address);

	*ours = socket(AF_INET, SOCK_STREAM, 0);
	if (listener < 0 || *ours < 0 || bind(listener, (void *)&address, len) ||
	    listen(listener, 1) || getsockname(listener, (void *)&address, &len) ||
	    connect(*ours, (void *)&address, len))
		err(2, "connect");
	*theirs = accept(listener, NULL, NULL);
	setsockopt(*ours, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	close(listener);
}

int main(int argc, char **argv)
{
	struct popcorn_link link = { .id = 1 };
	int device = open("/dev/popcorn", O_RDONLY);
	struct popcorn_links links;
	char buffer[65536];
	size_t piece = 1;
	ssize_t len;
	int fd;

	if (argc != 2 && argc != 3)
		errx(2, "usage: link_feed NODE [ID]");
	if (ioctl(device, POPCORN_IOC_GET_LINKS, &links))
		err(2, "POPCORN_IOC_GET_LINKS");
	link.node = strtoul(argv[1], NULL, 10) % POPCORN_MAX_NODES;
	link.old_id = links.nodes[link.node].id;
	if (argc == 3) {
		link.purpose = POPCORN_LINK_RESUME;
		link.id = strtoull(argv[2], NULL, 10);
	}
	connect_pair(&fd, &link.fd);
	if (ioctl(device, POPCORN_IOC_ADD_LINK, &link))
		err(1, "POPCORN_IOC_ADD_LINK");
	close(link.fd);

	/* The pieces grow, and their sizes are odd, so that they cut frames anywhere. */
	while ((len = read(STDIN_FILENO, buffer, piece)) > 0 &&
	       send(fd, buffer, len, MSG_NOSIGNAL) == len) {
		usleep(1000);
		if (2 * piece + 1 < sizeof(buffer))
			piece = 2 * piece + 1;
	}
	shutdown(fd, SHUT_WR);
	while ((len = read(fd, buffer, sizeof(buffer))) > 0)
		if (write(STDOUT_FILENO, buffer, len) != len)
			err(2, "write");
	return 0;
}
