// SPDX-License-Identifier: GPL-2.0
/*
 * call_loop CALL COUNT [MORE]: makes CALL COUNT times, and prints the nanoseconds that each took.
 * With send, each of MORE loopback connections in turn carries a byte, which epoll reports. With
 * pread, the first 16 KiB of the file MORE are read. fault maps, touches and unmaps 16 pages.
 */

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_CONNECTIONS 2000
#define IN_FLIGHT 50

static int file, epoll_fd, connections, near_ends[MAX_CONNECTIONS];

static int must(long result, const char *what)
{
	if (result < 0) {
		perror(what);
		exit(1);
	}
	return (int)result;
}

static void connect_all(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct rlimit files = { 2 * MAX_CONNECTIONS + 16, 2 * MAX_CONNECTIONS + 16 };
	int listener = must(socket(AF_INET, SOCK_STREAM, 0), "socket"), on = 1;
	socklen_t len = sizeof(address);

	must(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
	must(bind(listener, (struct sockaddr *)&address, len), "bind");
	must(getsockname(listener, (struct sockaddr *)&address, &len), "getsockname");
	must(listen(listener, 1), "listen");
	epoll_fd = must(epoll_create1(0), "epoll_create1");
	for (int i = 0; i < connections; i++) {
		struct epoll_event event = { .events = EPOLLIN };

		near_ends[i] = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
		must(setsockopt(near_ends[i], SOL_TCP, TCP_NODELAY, &on, sizeof(on)), "setsockopt");
		must(connect(near_ends[i], (struct sockaddr *)&address, len), "connect");
		event.data.fd = must(accept(listener, NULL, NULL), "accept");
		must(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, event.data.fd, &event), "epoll_ctl");
	}
}

static void send_one(long round)
{
	struct epoll_event event;
	char byte = 'x';

	must(write(near_ends[round % connections], &byte, 1), "write");
	if (round < IN_FLIGHT)
		return;
	must(epoll_wait(epoll_fd, &event, 1, -1), "epoll_wait");
	must(read(event.data.fd, &byte, 1), "read");
}

static void read_one(long round)
{
	char byte;

	must(read(file, &byte, 1), "read");
}

static void read_block(long round)
{
	static char block[16 << 10];

	must(pread(file, block, sizeof(block), 0), "pread");
}

static void fault(long round)
{
	size_t len = 64 << 10;
	char *pages = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(pages == MAP_FAILED ? -1 : 0, "mmap");
	for (size_t at = 0; at < len; at += 4096)
		pages[at] = 1;
	must(munmap(pages, len), "munmap");
}

static void fork_one(long round)
{
	if (!must(fork(), "fork"))
		_exit(0);
	must(wait(NULL), "wait");
}

static void get_directory(long round)
{
	char path[64];

	must(getcwd(path, sizeof(path)) ? 0 : -1, "getcwd");
}

static void yield(long round)
{
	sched_yield();
}

static long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*make)(long round);
	} calls[] = {
		{ "read", read_one }, { "getcwd", get_directory }, { "sched_yield", yield },
		{ "send", send_one }, { "pread", read_block }, { "fault", fault },
		{ "fork", fork_one },
	};
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0, start;
	void (*make)(long round) = NULL;

	for (size_t i = 0; argc > 2 && i < sizeof(calls) / sizeof(*calls); i++)
		if (!strcmp(argv[1], calls[i].name))
			make = calls[i].make;
	connections = make == send_one && argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;
	if (!make || count < 1 || connections < 1 || connections > MAX_CONNECTIONS) {
		fputs("usage: call_loop read|getcwd|sched_yield|send|pread|fault|fork COUNT [MORE]\n",
		      stderr);
		return 2;
	}
	file = must(open(make == read_block && argc > 3 ? argv[3] : "/dev/zero", O_RDONLY), "open");
	if (make == send_one)
		connect_all();

	/* Changing a mode waits for the follower under every policy, so its lag counts. */
	fchmodat(-1, "none", 0, 0);
	start = nanoseconds();
	for (long round = 0; round < count; round++)
		make(round);
	fchmodat(-1, "none", 0, 0);
	printf("%ld\n", (nanoseconds() - start) / count);
	return 0;
}
