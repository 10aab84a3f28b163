// SPDX-License-Identifier: GPL-2.0
/*
 * request_cost PID PORT PATH COUNT: asks the local web server PID for PATH, COUNT times on one
 * connection, and prints the nanoseconds of CPU time that the server took for each.
 */

#include <err.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void get(int fd, const char *path)
{
	static char answer[1 << 16];
	const char *body = NULL, *length = NULL;
	size_t have = 0;

	dprintf(fd, "GET %s HTTP/1.1\r\nHost: lab\r\n\r\n", path);
	while (!body || !length || answer + have < body + 4 + strtol(length + 15, NULL, 10)) {
		ssize_t got = read(fd, answer + have, sizeof(answer) - 1 - have);

		if (got <= 0)
			errx(1, "the answer was cut short");
		have += got;
		answer[have] = '\0';
		body = strstr(answer, "\r\n\r\n");
		length = strstr(answer, "Content-Length:");
	}
	if (strncmp(answer, "HTTP/1.1 200 ", 13) != 0)
		errx(1, "the server did not find %s", path);
}

static double nanoseconds(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now))
		err(1, "clock_gettime");
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	clockid_t clock;
	double start;
	long count;

	if (argc != 5 || clock_getcpuclockid((pid_t)strtol(argv[1], NULL, 10), &clock))
		errx(2, "usage: request_cost PID PORT PATH COUNT");
	address.sin_port = htons(strtol(argv[2], NULL, 10));
	count = strtol(argv[4], NULL, 10);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "connect");

	get(fd, argv[3]);
	start = nanoseconds(clock);
	for (long round = 0; round < count; round++)
		get(fd, argv[3]);
	printf("%.1f\n", (nanoseconds(clock) - start) / (double)count);
	return 0;
}
