// SPDX-License-Identifier: GPL-2.0
/*
 * A greeting server with a planted over-read. "GET /N" is answered with the first
 * N bytes of the greeting, and N is not checked against the greeting's size. A
 * code pointer lies behind it, which tells an attacker where the program is.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "victim/listen.h"

struct service {
	char greeting[32];
	void (*answer)(const struct service *service, int client, size_t len);
};

static void answer(const struct service *service, int client, size_t len)
{
	char header[64];
	struct iovec reply[] = { { header, 0 }, { (void *)service->greeting, len } };

	reply[0].iov_len = snprintf(header, sizeof(header),
				    "HTTP/1.0 200 OK\r\nContent-Length: %zu\r\n\r\n", len);
	if (writev(client, reply, 2) < 0)
		perror("writev");
}

int main(int argc, char **argv)
{
	static struct service service = { "Hello from a server with a bug.\n", answer };
	char request[1024];
	int listener;

	if (argc != 2) {
		fprintf(stderr, "usage: %s PORT\n", argv[0]);
		return 2;
	}
	listener = listen_on((int)strtol(argv[1], NULL, 10));

	for (;;) {
		int client = accept(listener, NULL, NULL);
		ssize_t got;
		size_t len;

		if (client < 0)
			continue;
		got = read(client, request, sizeof(request) - 1);
		request[got < 0 ? 0 : got] = '\0';
		if (!strncmp(request, "GET /", 5)) {
			len = strtoul(request + 5, NULL, 10);
			/* The bug: the limit is the size of the whole struct. */
			if (len <= sizeof(service))
				service.answer(&service, client, len);
		}
		close(client);
	}
}
