// SPDX-License-Identifier: GPL-2.0
/*
 * usage: workers PORT plain|shared|pools
 *
 * A web server for the current directory that forks a worker for each connection, and says
 * when one was killed. With "shared", they have a flag in common with the first process. With
 * "pools", the first process only keeps two such servers running, on PORT and the next.
 *
 * These paths have a planted bug:
 *
 *   /planted	the answer has a code pointer
 *   /pieces	the same in each of three sends
 *   /poke/ISA	a payload that sets the flag on that ISA, and crashes on the other
 *   /hang/ISA	one that loops for ever on that ISA
 *   /secret	is answered once the flag is set
 */

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __aarch64__
#define ISA "arm64"
#else
#define ISA "x86-64"
#endif

#define POOLS 2

static volatile bool own_flag, *flag = &own_flag;

static void answer(int client, const void *body, size_t len)
{
	char header[64];
	struct iovec reply[] = { { header, 0 }, { (void *)body, len } };

	reply[0].iov_len = snprintf(header, sizeof(header),
				    "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", len);
	if (writev(client, reply, 2) < 0)
		dprintf(STDOUT_FILENO, "a send failed: %m\n");
}

static void send_file(int client, const char *name)
{
	static char body[65536];
	int fd = open(name, O_RDONLY);
	ssize_t len = read(fd, body, sizeof(body));

	close(fd);
	answer(client, body, len < 0 ? 0 : len);
}

static void handle(int client, const char *path)
{
	struct {
		char mark[8];
		void (*pointer)(int client, const char *path);
	} planted = { "PLANTED-", handle };

	if (!strcmp(path, "planted") || !strcmp(path, "pieces")) {
		for (int left = strcmp(path, "pieces") ? 1 : 3; left; left--)
			answer(client, &planted, sizeof(planted));
	} else if (!strcmp(path, "poke/" ISA)) {
		*flag = true;
		answer(client, "poked", 5);
	} else if (!strncmp(path, "poke/", 5)) {
		__builtin_trap();
	} else if (!strcmp(path, "hang/" ISA)) {
		while (!*flag)
			;
	} else if (!strcmp(path, "secret")) {
		answer(client, *flag ? "secret" : "denied", 6);
	} else {
		send_file(client, path);
	}
}

static _Noreturn void work(int client)
{
	char request[1024], path[64];
	ssize_t len;

	while ((len = read(client, request, sizeof(request) - 1)) > 0) {
		request[len] = '\0';
		if (sscanf(request, "GET /%63s", path) == 1)
			handle(client, path);
		if (strstr(request, " HTTP/1.0\r\n"))
			break;
	}
	_exit(0);
}

static void reap(int signal)
{
	static const char killed[] = "a worker was killed\n";
	int status;

	while (waitpid(-1, &status, WNOHANG) > 0)
		if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL &&
		    write(STDOUT_FILENO, killed, strlen(killed)) < 0)
			_exit(1);
}

static _Noreturn void serve(int listener, bool shared)
{
	if (shared)
		flag = mmap(NULL, sizeof(*flag), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	signal(SIGCHLD, reap);
	for (;;) {
		int client = accept(listener, NULL, NULL);

		if (client >= 0 && !fork())
			work(client);
		close(client);
	}
}

/* For clients of either family. */
static int listen_on(int port)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	int fd = socket(AF_INET6, SOCK_STREAM, 0), on = 1;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 64)) {
		perror("cannot listen");
		exit(1);
	}
	return fd;
}

static _Noreturn void keep_pools(int port)
{
	int listeners[POOLS];
	pid_t pools[POOLS] = {};

	for (int i = 0; i < POOLS; i++)
		listeners[i] = listen_on(port + i);
	for (pid_t gone = 0; gone >= 0; gone = wait(NULL)) {
		for (int i = 0; i < POOLS; i++) {
			if (pools[i] != gone)
				continue;
			if (gone)
				dprintf(STDOUT_FILENO, "pool %d has ended\n", i);
			pools[i] = fork();
			if (!pools[i])
				serve(listeners[i], true);
		}
	}
	exit(1);
}

int main(int argc, char **argv)
{
	int port = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;

	if (!port) {
		fputs("usage: workers PORT plain|shared|pools\n", stderr);
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	if (!strcmp(argv[2], "pools"))
		keep_pools(port);
	serve(listen_on(port), !strcmp(argv[2], "shared"));
}
