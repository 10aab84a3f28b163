// SPDX-License-Identifier: GPL-2.0
/* A program cannot tell that its output was held or deferred. */

#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "scenario.h"

#define LOG "/tmp/held-log"
#define SMALL_DISK "/tmp/held-disk"

static void put(int fd, const char *text)
{
	MUST(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
}

static void show(int fd)
{
	char text[64] = "";
	ssize_t len = read(fd, text, sizeof(text) - 1);

	printf("%zd %s\n", len, text);
}

SCENARIO(reads_its_log_back)
{
	int log = open(LOG, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600), in = open(LOG, O_RDONLY);
	struct stat status;

	put(log, "a");
	put(log, "b");
	show(in);
	put(log, "c");
	MUST(!stat(LOG, &status) && status.st_size == 3);
	put(log, "d");
	MUST(log >= 0 && lseek(log, 0, SEEK_CUR) == 4);
	put(log, "e");
	MUST(!strcmp(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, in, 0), "abcde"));
	MUST(!unlink(LOG));
}
SAME_AS_PLAIN(reads_its_log_back)

static void use_both_ends(int in, int out)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct pollfd ready = { in, POLLIN, 0 };
	int set = epoll_create1(0), filled = 0, drained = 0;
	char block[1000] = "";
	ssize_t len;

	MUST(!epoll_ctl(set, EPOLL_CTL_ADD, in, &event));
	put(out, "a");
	put(out, "b");
	show(in);
	put(out, "c");
	MUST(poll(&ready, 1, 0) == 1);
	show(in);
	put(out, "d");
	MUST(epoll_wait(set, &event, 1, 0) == 1);
	show(in);

	/* No more is taken than there is room for. */
	while ((len = write(out, block, sizeof(block))) > 0)
		filled += len;
	MUST(errno == EAGAIN && !close(out));
	while ((len = read(in, block, sizeof(block))) > 0)
		drained += len;
	MUST(!len && drained == filled);
}

SCENARIO(has_both_ends)
{
	int ends[2];

	MUST(!pipe2(ends, O_NONBLOCK));
	use_both_ends(ends[0], ends[1]);
	MUST(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	use_both_ends(ends[0], ends[1]);

	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && !close(ends[0]));
	MUST(send(ends[1], "a", 1, MSG_NOSIGNAL) < 0 && errno == EPIPE);
}
SAME_AS_PLAIN(has_both_ends)

static void tcp_pair(int *ends)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t len = sizeof(address);

	MUST(listener >= 0);
	MUST(!bind(listener, (struct sockaddr *)&address, len) && !listen(listener, 1));
	MUST(!getsockname(listener, (struct sockaddr *)&address, &len));
	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	MUST(ends[0] >= 0 && !connect(ends[0], (struct sockaddr *)&address, sizeof(address)));
	ends[1] = accept(listener, NULL, NULL);
	MUST(ends[1] >= 0);
}

static long own_count(const char *key)
{
	return strtol(strstr(read_file("/proc/self/popcorn/status"), key) + strlen(key), NULL, 10);
}

static long connection_waits;

/* As a server does for each client. */
SCENARIO(ends_a_connection)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLOUT };
	int ends[2], set = epoll_create1(0);
	long waits;

	tcp_pair(ends);
	waits = own_count("waits: ");
	MUST(!fcntl(ends[1], F_SETFL, O_NONBLOCK) && !epoll_ctl(set, EPOLL_CTL_ADD, ends[1], &event));
	put(ends[1], "answer");
	MUST(!shutdown(ends[1], SHUT_WR) && !close(ends[1]));
	MUST(epoll_wait(set, &event, 1, 0) == 0);
	connection_waits = own_count("waits: ") - waits;
	show(ends[0]);
	show(ends[0]);

	tcp_pair(ends);
	MUST(!shutdown(ends[1], SHUT_WR));
	MUST(send(ends[1], "a", 1, MSG_NOSIGNAL) < 0 && errno == EPIPE);
}
SAME_AS_PLAIN(ends_a_connection)

SCENARIO(counts_the_waits_of_a_connection)
{
	ends_a_connection();
	printf("%ld waits\n", connection_waits);
}

static bool has_fast_paths(void)
{
	return *read_file("/sys/module/popcorn/parameters/fast_paths") == 'Y';
}

TEST(a_connection_costs_no_round_trip)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "counts_the_waits_of_a_connection", "no-leak"));
	EXPECT_TEXT(has_fast_paths() ? "\n0 waits" : "\n3 waits", run.output);
}

SCENARIO(sends_a_file_from_an_offset)
{
	int file = open("/tmp", O_TMPFILE | O_RDWR, 0600), ends[2];
	off_t offset = 2;

	put(file, "0123456789");
	tcp_pair(ends);
	MUST(file >= 0 && lseek(file, 7, SEEK_SET) == 7);
	MUST(sendfile(ends[1], file, &offset, 3) == 3 && offset == 5);
	show(ends[0]);
	MUST(sendfile(ends[1], file, NULL, 100) == 3 && lseek(file, 0, SEEK_CUR) == 10);
	show(ends[0]);
	offset = 20;
	MUST(sendfile(ends[1], file, &offset, 3) == 0 && offset == 20);
}
SAME_AS_PLAIN(sends_a_file_from_an_offset)

/* A close that lingers has had its effect when it returns. */
SCENARIO(lingers)
{
	struct linger reset = { 1, 0 };
	int ends[2];
	char byte;

	tcp_pair(ends);
	MUST(!setsockopt(ends[1], SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)) && !close(ends[1]));
	MUST(recv(ends[0], &byte, 1, MSG_DONTWAIT) < 0 && errno == ECONNRESET);
}
SAME_AS_PLAIN(lingers)

SCENARIO(fills_the_disk)
{
	int log = open(SMALL_DISK "/log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
	char page[4096] = "";

	MUST(write(log, page, sizeof(page)) == sizeof(page));
	if (write(log, page, 1) == 1 && !close(log))
		puts("lost");
	else
		puts(errno == ENOSPC ? "full" : strerror(errno));
}

TEST(the_error_of_a_deferred_write_is_not_lost)
{
	struct run run;

	mkdir(SMALL_DISK, 0700);
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("small", SMALL_DISK, "tmpfs", 0, "size=4096"));
	EXPECT_EXIT(0, &run, run_scenario(&run, "fills_the_disk", "no-leak"));
	EXPECT_STREQ("full\n", run.output);
	EXPECT_STREQ("", run.events);
}

/* The leader's last call is an input, and it dies before the follower has seen it. */
SCENARIO(dies_after_a_call_that_differs)
{
	struct itimerval soon = { .it_value.tv_usec = 1 };

	puts("ready");
	MUST(read(100 + leads(), NULL, 0) < 0);
	setitimer(ITIMER_REAL, &soon, NULL);
	pause();
}

TEST(the_last_calls_of_a_killed_leader_are_checked)
{
	struct run run;

	run_start(&run, (struct launch){ "dies_after_a_call_that_differs", .policy = "no-leak" });
	run_read(&run, NULL);
	while (!*run_events(&run))
		usleep(10000);
	run_finish(&run);
	EXPECT_TEXT("\"syscall\":\"read\"", run.events);
}

TEST_HARNESS_MAIN
