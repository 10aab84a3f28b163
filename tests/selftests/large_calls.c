// SPDX-License-Identifier: GPL-2.0
/* A call that moves many bytes is still one call. */

#include <limits.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "as_on_linux.h"

#define LARGE (600 * KIB + 1)
#define DATAGRAM (300 * KIB + 1)
#define CALL_LIMIT (256 * MIB)
#define WRITERS 3
#define SINK 50

static char sent[MIB], got[MIB];

static void expect_got(size_t offset, size_t len)
{
	EQ(0, memcmp(got, sent + offset, len));
	memset(got, 0, len);
}

static void widen(int fds[2])
{
	int room = 4 * MIB;

	OK(setsockopt(fds[0], SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)));
	OK(setsockopt(fds[1], SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)));
	fill_pattern(sent, sizeof(sent));
}

static void wide_pair(int type, int fds[2])
{
	OK(socketpair(AF_UNIX, type, 0, fds));
	widen(fds);
}

static void in_each_writer(void (*function)(int, int, size_t), int fd, size_t len)
{
	pid_t children[WRITERS];
	int start[2];

	OK(pipe(start));
	for (int i = 0; i < WRITERS; i++) {
		children[i] = OK(fork());
		if (!children[i]) {
			await(start[0]);
			function(i, fd, len);
			_exit(0);
		}
	}
	EQ(WRITERS, write(start[1], sent, WRITERS));
	for (int i = 0; i < WRITERS; i++)
		EQ(0, exit_code(children[i]));
}

static void append_two_records(int me, int fd, size_t len)
{
	char *record = memset(pages(len / PAGE + 1), 'a' + me, len);
	struct iovec parts[] = { { record, 7 }, { record, len - 7 } };

	EQ(len, write(fd, record, len));
	EQ(len, writev(fd, parts, 2));
}

static void read_two_records(int me, int fd, size_t len)
{
	char *record = pages(len / PAGE + 1);

	for (int i = 0; i < 2; i++) {
		EQ(len, read(fd, record, len));
		EQ(0, memcmp(record, record + 1, len - 1));
	}
}

/* Processes that share a position neither tear records nor read torn ones. */
static void share_a_file(int flags, size_t len)
{
	int fd = nameless_file(flags);

	in_each_writer(append_two_records, fd, len);
	EQ(len * 2 * WRITERS, lseek(fd, 0, SEEK_END));
	OK(lseek(fd, 0, SEEK_SET));
	in_each_writer(read_two_records, fd, len);
	OK(close(fd));
}

AS_ON_LINUX(appends_whole_records)
{
	share_a_file(O_APPEND, LARGE);
}

SLOW_AS_ON_LINUX(writes_whole_records_of_any_size)
{
	share_a_file(0, LARGE);
	share_a_file(O_APPEND, 256 * KIB + 1);
	share_a_file(O_APPEND, 9 * MIB + 1);
}

static void peek_then_read(int fds[2], int flags)
{
	EQ(LARGE, send(fds[0], sent, LARGE, 0));
	EQ(LARGE, recv(fds[1], got, flags ? LARGE : MIB, MSG_PEEK | flags));
	expect_got(0, LARGE);
	EQ(5, recv(fds[1], got, 5, 0));
	EQ(LARGE - 5, recv(fds[1], got, MIB, MSG_PEEK));
	expect_got(5, LARGE - 5);
	EQ(LARGE - 5, recv(fds[1], got, MIB, 0));
	expect_got(5, LARGE - 5);
	FAILS(EAGAIN, recv(fds[1], got, MIB, MSG_PEEK | MSG_DONTWAIT));
}

AS_ON_LINUX(peeks)
{
	int fds[2];

	wide_pair(SOCK_STREAM, fds);
	peek_then_read(fds, 0);

	/* The window is agreed on when the connection is made. */
	private_network();
	EQ(0, write_file("/proc/sys/net/ipv4/tcp_rmem", "4096 4194304 4194304"));
	fds[1] = bound(SOCK_STREAM, 80);
	OK(listen(fds[1], 1));
	fds[0] = OK(socket(AF_INET, SOCK_STREAM, 0));
	widen(fds);
	OK(connect(fds[0], (struct sockaddr_in[]){ loopback(80) }, sizeof(struct sockaddr_in)));
	fds[1] = OK(accept(fds[1], NULL, NULL));
	peek_then_read(fds, MSG_WAITALL);
}

static void wait_for_all(int fds[2])
{
	pid_t sender = OK(fork());

	if (!sender) {
		for (long at = 0; at < MIB; at += 128 * KIB) {
			EQ(128 * KIB, send(fds[0], sent + at, 128 * KIB, 0));
			usleep(2000);
		}
		_exit(0);
	}
	OK(close(fds[0]));
	EQ(LARGE, recv(fds[1], got, LARGE, MSG_WAITALL));
	expect_got(0, LARGE);
	EQ(MIB - LARGE, recv(fds[1], got, MIB, MSG_WAITALL));
	expect_got(LARGE, MIB - LARGE);
	EQ(0, exit_code(sender));
}

AS_ON_LINUX(waits_for_all)
{
	int fds[2];

	fill_pattern(sent, sizeof(sent));
	OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	wait_for_all(fds);
	tcp_pair(fds);
	wait_for_all(fds);
}

/* A read that was cut at a round size would wait for a second part here. */
AS_ON_LINUX(takes_what_is_there)
{
	int fds[2], ends[2];

	wide_pair(SOCK_STREAM, fds);
	OK(pipe(ends));
	EQ(512 * KIB, fcntl(ends[1], F_SETPIPE_SZ, 512 * KIB));
	for (long len = 256 * KIB; len <= 512 * KIB; len *= 2) {
		EQ(len, write(fds[0], sent, len));
		EQ(len, read(fds[1], got, MIB));
		expect_got(0, len);
		EQ(len, write(ends[1], sent, len));
		EQ(len, read(ends[0], got, MIB));
		expect_got(0, len);
	}
	OK(fcntl(ends[1], F_SETFL, O_NONBLOCK));
	EQ(512 * KIB, write(ends[1], sent, MIB));
	FAILS(EAGAIN, write(ends[1], sent, MIB));
}

AS_ON_LINUX(reads_little_into_much_room)
{
	char *room = mmap(NULL, 4 * GIB, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	int fd = nameless_file(0), counter = OK(eventfd(3, EFD_SEMAPHORE));

	TRUE(room != MAP_FAILED);
	room[5] = '.';
	EQ(5, pwrite(fd, "small", 5, 0));
	EQ(5, read(fd, room, 4 * GIB));
	SAME("small.", room);
	EQ(8, read(counter, room, MIB));
	EQ(LARGE, getrandom(room, LARGE, 0));
	TRUE(memcmp(room + LARGE - 32, room + LARGE, 32));
}

/* Pieces of uneven sizes, some empty, that cover LARGE bytes. */
static struct iovec *cut_up(char *bytes, size_t step)
{
	static struct iovec parts[IOV_MAX + 1];
	size_t at = 0;

	for (int i = 0; i < IOV_MAX; i++) {
		parts[i].iov_base = bytes + at;
		parts[i].iov_len = i < IOV_MAX - 1 ? i % 3 * step : LARGE - at;
		at += parts[i].iov_len;
	}
	return parts;
}

AS_ON_LINUX(moves_vectors)
{
	struct msghdr message = { .msg_iovlen = IOV_MAX };
	int fd = nameless_file(0), fds[2];

	wide_pair(SOCK_STREAM, fds);
	EQ(LARGE, writev(fd, cut_up(sent, 577), IOV_MAX));
	EQ(LARGE - 9, preadv(fd, cut_up(got, 13), IOV_MAX, 9));
	expect_got(9, LARGE - 9);
	EQ(LARGE, pwritev2(fd, cut_up(sent, 1), IOV_MAX, 0, RWF_APPEND));
	EQ(LARGE, readv(fd, cut_up(got, 599), IOV_MAX));
	expect_got(0, LARGE);
	FAILS(EINVAL, writev(fd, cut_up(sent, 1), IOV_MAX + 1));

	message.msg_iov = cut_up(sent, 500);
	EQ(LARGE, sendmsg(fds[0], &message, 0));
	message.msg_iov = cut_up(got, 300);
	EQ(LARGE, recvmsg(fds[1], &message, MSG_WAITALL));
	expect_got(0, LARGE);
}

static void keep_boundaries(int type)
{
	struct iovec part = { got, DATAGRAM - 1 };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
	int fds[2];

	wide_pair(type, fds);
	EQ(DATAGRAM, write(fds[0], sent, DATAGRAM));
	EQ(DATAGRAM, send(fds[0], sent + 1, DATAGRAM, 0));
	send_with_descriptor(fds[0], sent + 2, DATAGRAM, STDIN_FILENO);
	EQ(3, send(fds[0], sent, 3, 0));

	EQ(DATAGRAM, recv(fds[1], NULL, 0, MSG_PEEK | MSG_TRUNC));
	EQ(DATAGRAM, read(fds[1], got, MIB));
	expect_got(0, DATAGRAM);
	EQ(DATAGRAM - 1, recvmsg(fds[1], &message, 0));
	EQ(MSG_TRUNC, message.msg_flags);
	expect_got(1, DATAGRAM - 1);
	OK(close(receive_with_descriptor(fds[1], got, DATAGRAM)));
	expect_got(2, DATAGRAM);
	EQ(3, recv(fds[1], got, MIB, 0));
}

AS_ON_LINUX(keeps_datagrams_whole)
{
	struct sockaddr_in address = loopback(53);
	int fd;

	keep_boundaries(SOCK_DGRAM);
	keep_boundaries(SOCK_SEQPACKET);

	private_network();
	fd = bound(SOCK_DGRAM, 53);
	FAILS(EMSGSIZE, sendto(fd, sent, DATAGRAM, 0, &address, sizeof(address)));
	EQ(65507, sendto(fd, sent, 65507, 0, &address, sizeof(address)));
	EQ(65507, recv(fd, got, MIB, 0));
	expect_got(0, 65507);
}

AS_ON_LINUX(moves_several_datagrams_at_once)
{
	struct mmsghdr messages[3] = {};
	struct iovec parts[3];
	int fds[2];

	wide_pair(SOCK_DGRAM, fds);
	for (int i = 0; i < 3; i++) {
		parts[i] = (struct iovec){ sent + i, DATAGRAM + i };
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &parts[i], .msg_iovlen = 1 };
	}
	/* Linux may stop after any message, but never inside one. */
	for (int done = 0; done < 3;)
		done += OK(sendmmsg(fds[0], messages + done, 3 - done, 0));
	for (int i = 0; i < 3; i++)
		parts[i] = (struct iovec){ got + i * (MIB / 3), MIB / 3 };
	EQ(3, recvmmsg(fds[1], messages, 3, 0, NULL));
	for (int i = 0; i < 3; i++) {
		EQ(DATAGRAM + i, messages[i].msg_len);
		EQ(0, memcmp(parts[i].iov_base, sent + i, DATAGRAM + i));
	}
}

AS_ON_LINUX(comes_back_short_at_a_limit)
{
	int fd;

	enter_disk("tmpfs", "size=768k");
	fd = file_with("file", "");
	EQ(768 * KIB, write(fd, sent, MIB));
	FAILS(ENOSPC, write(fd, sent, MIB));

	/* The signal is for a call that starts at the limit, not for one that reaches it. */
	catch_signal(SIGXFSZ);
	OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 512 * KIB, 512 * KIB }));
	EQ(512 * KIB, pwrite(fd, sent, MIB, 0));
	EQ(0, *caught());
}

/* @len bytes of the pattern, and then a page that cannot be touched. */
static char *before_a_hole(size_t len)
{
	char *bytes = pages(len / PAGE + 1);

	fill_pattern(bytes, len);
	OK(mprotect(bytes + len, PAGE, PROT_NONE));
	return bytes;
}

static void stop_at_a_hole(size_t len)
{
	char *bytes = before_a_hole(len);
	struct iovec parts[] = { { bytes, len }, { bytes + len, PAGE } };
	int fd = nameless_file(0);

	EQ(len, write(fd, bytes, len + PAGE));
	EQ(len, writev(fd, parts, 2));
	FAILS(EFAULT, write(fd, bytes + len, PAGE));
	EQ(2 * len, lseek(fd, 0, SEEK_END));

	memset(bytes, 0, len);
	OK(lseek(fd, 0, SEEK_SET));
	EQ(len, read(fd, bytes, len + PAGE));
	EQ(0, memcmp(bytes, sent, len));
	FAILS(EFAULT, read(fd, bytes + len, PAGE));
	EQ(len, lseek(fd, 0, SEEK_CUR));
	/* The hole does not matter if the file ends before it. */
	EQ(len, read(fd, bytes, len + PAGE));
}

AS_ON_LINUX(stops_where_a_buffer_ends)
{
	fill_pattern(sent, sizeof(sent));
	stop_at_a_hole(2 * PAGE);
	stop_at_a_hole(400 * KIB);
}

AS_ON_LINUX(loses_nothing_to_a_bad_buffer)
{
	char *bytes = before_a_hole(PAGE);
	int ends[2], fds[2];

	OK(pipe(ends));
	EQ(PAGE, write(ends[1], bytes, 2 * PAGE));
	FAILS(EFAULT, read(ends[0], bytes + PAGE, PAGE));
	EQ(PAGE, read(ends[0], got, MIB));

	wide_pair(SOCK_STREAM, fds);
	EQ(4, send(fds[0], "kept", 4, 0));
	FAILS(EFAULT, recv(fds[1], bytes + PAGE, 4, 0));
	EQ(4, recv(fds[1], got, MIB, MSG_DONTWAIT));
	SAME("kept", got);

	wide_pair(SOCK_DGRAM, fds);
	FAILS(EFAULT, send(fds[0], bytes, PAGE + 1, 0));
	FAILS(EAGAIN, recv(fds[1], got, MIB, MSG_DONTWAIT));
}

/* The first write is small, since it would never be held. */
SCENARIO(writes_a_mebibyte)
{
	struct iovec parts[] = { { sent, LARGE }, { sent + LARGE, MIB - LARGE } };

	fill_pattern(sent, MIB);
	if (getenv("DIFFER") && !leads())
		sent[MIB - 1]++;
	post(SINK);
	EQ(MIB, getenv("AS_VECTOR") ? writev(SINK, parts, 2) : write(SINK, sent, MIB));
}

enum { TO_FILE, TO_LOG, TO_PIPE, TO_UNIX, TO_TCP, SINKS };

/* Returns the scenario's exit status, and how many bytes came after the first. */
static int write_to(int kind, const char *policy, long *arrived)
{
	int fds[2], status = -1;
	struct run run;
	long len;

	if (kind <= TO_LOG) {
		fds[1] = nameless_file(kind == TO_LOG ? O_APPEND : 0);
		fds[0] = OK(dup(fds[1]));
	} else if (kind == TO_PIPE) {
		OK(pipe(fds));
	} else if (kind == TO_UNIX) {
		OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	} else {
		tcp_pair(fds);
	}
	OK(dup2(fds[1], SINK));
	start_patiently(&run, "writes_a_mebibyte", policy);
	TRUE(!close(fds[1]) && !close(SINK));
	if (kind <= TO_LOG) {
		status = run_finish(&run);
		OK(lseek(fds[0], 0, SEEK_SET));
	}
	*arrived = 0;
	if (read(fds[0], got, 1) == 1)
		while ((len = read(fds[0], got, MIB)) > 0)
			*arrived += len;
	OK(close(fds[0]));
	return kind <= TO_LOG ? status : run_finish(&run);
}

static void hold_back_all_of_it(struct __test_metadata *_metadata, const char *policy)
{
	long arrived;

	for (int kind = 0; kind < SINKS; kind++) {
		unsetenv("DIFFER");
		EXPECT_EQ(0, write_to(kind, policy, &arrived));
		EXPECT_EQ(MIB, arrived) TH_LOG("sink %d", kind);
		setenv("DIFFER", "1", 1);
		EXPECT_EQ(POPCORN_EXIT_DIVERGED, write_to(kind, policy, &arrived));
		EXPECT_EQ(0, arrived) TH_LOG("sink %d", kind);
	}
}

TEST(nothing_leaves_if_the_last_byte_differs)
{
	hold_back_all_of_it(_metadata, "no-leak");
}

TEST(nothing_of_a_vector_leaves_if_the_last_byte_differs_in_full)
{
	setenv("AS_VECTOR", "1", 1);
	hold_back_all_of_it(_metadata, "no-leak");
	hold_back_all_of_it(_metadata, "strict");
}

SCENARIO(writes_more_than_the_limit)
{
	char *zeroes = pages(CALL_LIMIT / PAGE + 1);

	printf("%ld\n", OK(write(OK(open("/dev/null", O_WRONLY)), zeroes, CALL_LIMIT + 1)));
}

TEST(a_call_above_the_limit_comes_back_short_in_full)
{
	struct run run;

	start_patiently(&run, "writes_more_than_the_limit", NULL);
	expect_quiet_end(_metadata, &run, NULL);
	EXPECT_EQ(CALL_LIMIT + 1, strtol(run.output, NULL, 10));
	start_patiently(&run, "writes_more_than_the_limit", "no-leak");
	expect_quiet_end(_metadata, &run, "no-leak");
	EXPECT_EQ(CALL_LIMIT, strtol(run.output, NULL, 10));
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

/* With a second thread, the module does the copying. */
AS_ON_LINUX(sends_a_file_until_a_pipe_is_full)
{
	int fd = nameless_file(0), ends[2];
	off_t offset = 0;

	start_thread(sleep_for_ever, NULL);
	OK(pipe(ends));
	EQ(MIB, write(fd, pages(MIB / PAGE), MIB));
	EQ(OK(fcntl(ends[1], F_GETPIPE_SZ)), sendfile(ends[1], fd, &offset, MIB));
}

TEST_HARNESS_MAIN
