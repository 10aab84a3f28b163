// SPDX-License-Identifier: GPL-2.0
/*
 * usage: workers PORT plain|shared|pools [PREFIX]
 *
 * A web server for the current directory that forks a worker for each connection, and says
 * when one was killed. With "shared", they have a flag and a note in common with the first process.
 * With "pools", the first process only keeps two such servers running, on PORT and the next. Each
 * pool's memory is anonymous, or else the file that PREFIX and its number name.
 *
 * /write changes the note, and /read answers with it. These paths have a planted bug:
 *
 *   /planted	the answer has a code pointer
 *   /pieces	the same in each of three sends
 *   /store	the note gets a code pointer
 *   /spill	so do both the note and the answer
 *   /poke/ISA	a payload that sets the flag on that ISA, and crashes on the other
 *   /hang/ISA	one that loops for ever on that ISA
 *   /secret	is answered once the flag is set
 */

#include <err.h>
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

static struct memory {
	char note[16];
	volatile bool flag;
} own_memory, *memory = &own_memory;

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
	} else if (!strcmp(path, "store")) {
		memcpy(memory->note, &planted, sizeof(planted));
		answer(client, "stored", 6);
	} else if (!strcmp(path, "spill")) {
		memcpy(memory->note, &planted, sizeof(planted));
		answer(client, &planted, sizeof(planted));
	} else if (!strcmp(path, "write")) {
		strcpy(memory->note, "an honest note.");
		answer(client, "written", 7);
	} else if (!strcmp(path, "read")) {
		answer(client, memory->note, sizeof(memory->note));
	} else if (!strcmp(path, "poke/" ISA)) {
		memory->flag = true;
		answer(client, "poked", 5);
	} else if (!strncmp(path, "poke/", 5)) {
		__builtin_trap();
	} else if (!strcmp(path, "hang/" ISA)) {
		while (!memory->flag)
			;
	} else if (!strcmp(path, "secret")) {
		answer(client, memory->flag ? "secret" : "denied", 6);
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

static void share_memory(const char *prefix, int pool)
{
	char name[256];
	int fd = -1;

	if (prefix) {
		snprintf(name, sizeof(name), "%s%d", prefix, pool);
		fd = open(name, O_RDWR | O_CREAT, 0600);
		if (ftruncate(fd, sizeof(*memory)))
			err(1, "cannot make %s", name);
	}
	memory = mmap(NULL, sizeof(*memory), PROT_READ | PROT_WRITE,
		      MAP_SHARED | (prefix ? 0 : MAP_ANONYMOUS), fd, 0);
	if (memory == MAP_FAILED)
		err(1, "cannot map");
}

static _Noreturn void serve(int listener)
{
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
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 64))
		err(1, "cannot listen");
	return fd;
}

static _Noreturn void keep_pools(int port, const char *prefix)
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
			if (pools[i])
				continue;
			share_memory(prefix, i);
			serve(listeners[i]);
		}
	}
	exit(1);
}

int main(int argc, char **argv)
{
	int port = argc == 3 || argc == 4 ? (int)strtol(argv[1], NULL, 10) : 0;

	if (!port) {
		fputs("usage: workers PORT plain|shared|pools [PREFIX]\n", stderr);
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	if (!strcmp(argv[2], "pools"))
		keep_pools(port, argv[3]);
	if (!strcmp(argv[2], "shared"))
		share_memory(NULL, 0);
	serve(listen_on(port));
}
