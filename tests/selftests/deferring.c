// SPDX-License-Identifier: GPL-2.0
/* No program can tell that a write was deferred: not by its errors, and not by its order. */

#include <linux/futex.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/vfs.h>

#include "as_on_linux.h"

#define ROOM (64 * KIB)
#define LINE 1000

enum { PIPE, STREAM, TCP, DATAGRAMS, UDP, LOG, KINDS };

struct sink {
	int kind, in, out;
	struct sockaddr_in address;
};

static char line[PAGE];

static int open_log(const char *path)
{
	return OK(open(path, O_WRONLY | O_CREAT | O_APPEND, 0666));
}

/* The log is empty, and will take ROOM bytes. */
static void fill_up(int log, int error)
{
	struct stat status;

	for (int i = 0; i < ROOM / LINE; i++) {
		if (i == ROOM / LINE - 2)
			let_the_follower_lag();
		EQ(LINE, write(log, line, LINE));
	}
	EQ(ROOM % LINE, write(log, line, LINE));
	FAILS(error, write(log, line, LINE));
	FAILS(error, write(log, line, 1));
	OK(fsync(log));
	OK(fstat(log, &status));
	EQ(ROOM, status.st_size);
}

AS_ON_LINUX(fills_a_disk)
{
	int log;

	enter_disk("tmpfs", "size=64k");
	log = open_log("log");
	fill_up(log, ENOSPC);
	OK(truncate("log", 0));
	fill_up(log, ENOSPC);
	OK(close(log));
}

AS_ON_LINUX(shares_a_disk_among_files)
{
	int logs[2], data;
	struct statfs disk;

	enter_disk("tmpfs", "size=64k");
	logs[0] = open_log("first");
	logs[1] = open_log("second");
	data = file_with("data", "");
	for (int i = 0; i < 12; i++)
		EQ(PAGE, write(logs[i % 2], line, PAGE));
	/* A short line takes no more of the disk than it needs. */
	EQ(1, write(logs[0], line, 1));
	OK(statfs(".", &disk));
	EQ(3, disk.f_bfree);
	EQ(PAGE, write(data, line, PAGE));
	let_the_follower_lag();
	EQ(PAGE, write(logs[1], line, PAGE));
	FAILS(ENOSPC, fallocate(data, 0, PAGE, 2 * PAGE));
	EQ(PAGE, write(logs[1], line, PAGE));
	FAILS(ENOSPC, write(data, line, 1));
	FAILS(ENOSPC, write(logs[1], line, 1));
	EQ(PAGE - 1, write(logs[0], line, PAGE));

	OK(ftruncate(data, 0));
	EQ(PAGE, write(logs[1], line, PAGE));
	FAILS(ENOSPC, write(logs[0], line, 1));
}

/* They race, but together they are told of exactly the bytes that the disk has. */
AS_ON_LINUX(shares_a_disk_among_processes)
{
	int told = 0, status;

	enter_disk("tmpfs", "size=256k");
	for (int i = 0; i < 3; i++) {
		if (!OK(fork())) {
			int log = open_log("log");

			while (write(log, line, KIB) == KIB && ++told < 200)
				continue;
			TRUE(told == 200 || errno == ENOSPC);
			OK(close(log));
			_exit(told);
		}
	}
	while (wait(&status) > 0) {
		TRUE(WIFEXITED(status));
		told += WEXITSTATUS(status);
	}
	EQ(256, told);
	EQ(256 * KIB, status_of("log").st_size);
}

AS_ON_LINUX(uses_up_a_quota)
{
	enter_disk("tmpfs", "usrquota,usrquota_block_hardlimit=64k");
	become(NOBODY);
	fill_up(open_log("log"), EDQUOT);
}

AS_ON_LINUX(reaches_the_limit_on_file_size)
{
	int log = nameless_file(O_APPEND), pair[2];
	struct rlimit limit = { ROOM, ROOM };
	pid_t child;

	catch_signal(SIGXFSZ);
	OK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	child = OK(fork());
	if (!child) {
		post(log);
		post(log);
		post(pair[1]);
		await(pair[1]);
		fill_up(log, EFBIG);
		EQ(2, *caught());
		_exit(0);
	}
	await(pair[0]);
	OK(prlimit(child, RLIMIT_FSIZE, &limit, NULL));
	OK(ftruncate(log, 0));
	post(pair[0]);
	EQ(0, exit_code(child));

	/* A limit does not reach back to what was written before it. */
	let_the_follower_lag();
	post(log);
	post(log);
	OK(setrlimit(RLIMIT_FSIZE, &limit));
	FAILS(EFBIG, write(log, line, 1));
	EQ(1, *caught());
	EQ(ROOM + 2, lseek(log, 0, SEEK_END));
}

AS_ON_LINUX(meets_a_seal)
{
	int log = OK(memfd_create("log", MFD_ALLOW_SEALING));

	OK(fcntl(log, F_SETFL, O_APPEND));
	post(log);
	let_the_follower_lag();
	post(log);
	OK(fcntl(log, F_ADD_SEALS, F_SEAL_GROW));
	FAILS(EPERM, write(log, line, 1));
	TRUE(holds(log, "!!"));
}

static void put(const struct sink *sink, char byte)
{
	if (sink->kind == UDP)
		EQ(1, sendto(sink->out, &byte, 1, 0, &sink->address, sizeof(sink->address)));
	else
		EQ(1, write(sink->out, &byte, 1));
}

/* Exactly @text is there now. */
static void take(const struct sink *sink, const char *text)
{
	char got[16] = "";
	long len = 0, more;

	while ((more = read(sink->in, got + len, sizeof(got) - 1 - len)) > 0)
		len += more;
	if (strcmp(got, text) != 0)
		printf("sink %d has \"%s\", not \"%s\"\n", sink->kind, got, text);
	EQ(0, strcmp(got, text));
}

/* It has been written to, since a first write is never deferred. */
static struct sink open_sink(int kind)
{
	static int port = 1000;
	struct sink sink = { .kind = kind, .address = loopback(++port) };
	int ends[2], listener, on = 1;

	if (port == 1001)
		private_network();
	if (kind == PIPE) {
		OK(pipe(ends));
	} else if (kind == LOG) {
		ends[1] = nameless_file(O_APPEND);
		snprintf(line, sizeof(line), "/proc/self/fd/%d", ends[1]);
		ends[0] = OK(open(line, O_RDONLY));
	} else if (kind == UDP) {
		ends[0] = bound(SOCK_DGRAM, port);
		ends[1] = OK(socket(AF_INET, SOCK_DGRAM, 0));
	} else if (kind == TCP) {
		listener = bound(SOCK_STREAM, port);
		OK(listen(listener, 1));
		ends[1] = OK(socket(AF_INET, SOCK_STREAM, 0));
		OK(setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
		OK(connect(ends[1], &sink.address, sizeof(sink.address)));
		ends[0] = OK(accept(listener, NULL, NULL));
		OK(close(listener));
	} else {
		OK(socketpair(AF_UNIX, kind == STREAM ? SOCK_STREAM : SOCK_DGRAM, 0, ends));
	}
	sink.in = ends[0];
	sink.out = ends[1];
	put(&sink, '0');
	await(sink.in);
	OK(fcntl(sink.in, F_SETFL, O_NONBLOCK));
	return sink;
}

static void put_late(const struct sink *sink, char byte)
{
	let_the_follower_lag();
	put(sink, byte);
}

static void expect_broken(const struct sink *sink)
{
	int before = *caught();

	FAILS(EPIPE, write(sink->out, line, 1));
	EQ(before + 1, *caught());
}

AS_ON_LINUX(loses_its_reader)
{
	struct sink sink;
	pid_t reader;

	catch_signal(SIGPIPE);
	for (int kind = PIPE; kind <= STREAM; kind++) {
		sink = open_sink(kind);
		put_late(&sink, 'a');
		OK(close(sink.in));
		expect_broken(&sink);

		sink = open_sink(kind);
		reader = OK(fork());
		if (!reader)
			_exit(poll(&(struct pollfd){ sink.in, POLLIN, 0 }, 1, -1) != 1);
		OK(close(sink.in));
		put_late(&sink, 'a');
		EQ(0, exit_code(reader));
		expect_broken(&sink);
	}

	sink = open_sink(STREAM);
	put_late(&sink, 'a');
	OK(shutdown(sink.in, SHUT_RD));
	expect_broken(&sink);
	take(&sink, "a");
	for (int kind = STREAM; kind <= TCP; kind++) {
		sink = open_sink(kind);
		put_late(&sink, 'a');
		OK(shutdown(sink.out, SHUT_WR));
		expect_broken(&sink);
		take(&sink, "a");
	}

	/* It takes one segment to learn that the peer has gone. */
	sink = open_sink(TCP);
	let_the_follower_lag();
	OK(close(sink.in));
	put(&sink, 'a');
	expect_broken(&sink);
}

AS_ON_LINUX(has_a_datagram_refused)
{
	struct sink sink = open_sink(DATAGRAMS);
	struct sockaddr_in no_port = loopback(0);

	put_late(&sink, 'a');
	OK(close(sink.in));
	FAILS(ECONNREFUSED, write(sink.out, line, 1));

	sink = open_sink(UDP);
	put_late(&sink, 'a');
	FAILS(EINVAL, sendto(sink.out, line, 1, 0, &no_port, sizeof(no_port)));
	FAILS(EINVAL, sendto(sink.out, line, 1, 0, &sink.address, 4));
	OK(connect(sink.out, &sink.address, sizeof(sink.address)));
	OK(close(sink.in));
	put_late(&sink, 'b');
	FAILS(ECONNREFUSED, sendto(sink.out, line, 1, 0, &sink.address, sizeof(sink.address)));
}

AS_ON_LINUX(fills_a_pipe)
{
	struct sink sink = open_sink(PIPE);
	int waiting;

	OK(fcntl(sink.out, F_SETFL, O_NONBLOCK));
	EQ(4 * PAGE, fcntl(sink.out, F_SETPIPE_SZ, 4 * PAGE));
	let_the_follower_lag();
	/* A write that does not fit the last page starts a new one. */
	for (int i = 0; i < 4; i++)
		EQ(3000, write(sink.out, line, 3000));
	FAILS(EAGAIN, write(sink.out, line, 3000));
	EQ(0, poll(&(struct pollfd){ sink.out, POLLOUT, 0 }, 1, 0));
	EQ(PAGE - 3000, write(sink.out, line, PAGE - 3000));
	FAILS(EAGAIN, write(sink.out, line, 1));
	OK(ioctl(sink.in, FIONREAD, &waiting));
	EQ(9000 + PAGE, waiting);
}

AS_ON_LINUX(sees_one_edge_for_its_own_write)
{
	for (int kind = 0; kind < LOG; kind++) {
		struct epoll_event event = { .events = EPOLLIN | EPOLLET }, got[2];
		int epoll = OK(epoll_create1(0)), other = OK(eventfd(1, 0));
		struct sink sink = open_sink(kind);

		put_late(&sink, 'a');
		OK(epoll_ctl(epoll, EPOLL_CTL_ADD, sink.in, &event));
		EQ(1, epoll_wait(epoll, got, 2, 0));
		EQ(0, epoll_wait(epoll, got, 2, 20));

		/* An event that is ready does not hide it. */
		OK(epoll_ctl(epoll, EPOLL_CTL_ADD, other, &event));
		put_late(&sink, 'b');
		EQ(2, epoll_wait(epoll, got, 2, -1));
		take(&sink, "ab");
		EQ(0, epoll_wait(epoll, got, 2, 0));

		/* Nor does a set inside a set. */
		other = OK(epoll_create1(0));
		OK(epoll_ctl(other, EPOLL_CTL_ADD, epoll, &event));
		put_late(&sink, 'c');
		EQ(1, epoll_wait(other, got, 2, 0));
	}
}

AS_ON_LINUX(finds_its_own_write_at_the_other_end)
{
	for (int kind = 0; kind < KINDS; kind++) {
		struct sink sink = open_sink(kind);
		int waiting;

		put_late(&sink, 'a');
		take(&sink, "a");
		put_late(&sink, 'b');
		OK(ioctl(sink.in, FIONREAD, &waiting));
		EQ(1, waiting);
		take(&sink, "b");
		put_late(&sink, 'c');
		EQ(1, poll(&(struct pollfd){ sink.in, POLLIN, 0 }, 1, 0));
		put_late(&sink, 'd');
		OK(close(sink.out));
		take(&sink, "cd");
		if (kind <= TCP)
			EQ(0, read(sink.in, line, 1));
	}
}

AS_ON_LINUX(is_notified_of_its_own_write)
{
	int watcher = OK(inotify_init1(IN_NONBLOCK)), log;
	struct sink sink = open_sink(STREAM);
	sigset_t pending;

	block(SIGIO);
	OK(fcntl(sink.in, F_SETOWN, getpid()));
	OK(fcntl(sink.in, F_SETFL, O_ASYNC));
	put_late(&sink, 'a');
	OK(sigpending(&pending));
	TRUE(sigismember(&pending, SIGIO));

	enter_disk("tmpfs", NULL);
	log = open_log("log");
	post(log);
	OK(link("log", "alias"));
	let_the_follower_lag();
	post(log);
	EQ(2, status_of("alias").st_size);
	let_the_follower_lag();
	post(log);
	EQ(3, lseek(log, 0, SEEK_CUR));

	/* A watch sees the writes after it, and none before. */
	let_the_follower_lag();
	post(log);
	OK(inotify_add_watch(watcher, "log", IN_MODIFY));
	EQ(4, status_of("log").st_size);
	FAILS(EAGAIN, read(watcher, line, sizeof(line)));
	let_the_follower_lag();
	post(log);
	EQ(sizeof(struct inotify_event), read(watcher, line, sizeof(line)));
}

/* Twice for each sink: the woken process reads it, or first writes to it too. */
#define ROUNDS (2 * KINDS)

enum means {
	BY_PIPE, BY_SIGNAL, BY_FUTEX, BY_FLOCK, BY_RECORD_LOCK, BY_EVENTFD, BY_TIMERFD, BY_HANGUP,
	BY_ROOM, BY_QUEUE, BY_POSITION, BY_EXIT,
};

/* What one round's waking needs. */
struct bell {
	enum means means;
	int waker, sleeper;
	atomic_uint *word;
};

static void lock_record(int fd, int type)
{
	OK(fcntl(fd, F_OFD_SETLKW, &(struct flock){ .l_type = type }));
}

static struct bell make_bell(enum means means)
{
	struct bell bell = { .means = means };
	int ends[2] = { -1, -1 };

	switch (means) {
	case BY_FUTEX:
		bell.word = shared_page();
		break;
	case BY_FLOCK:
	case BY_RECORD_LOCK:
		ends[1] = nameless_file(0);
		snprintf(line, sizeof(line), "/proc/self/fd/%d", ends[1]);
		ends[0] = OK(open(line, O_RDWR));
		if (means == BY_FLOCK)
			OK(flock(ends[1], LOCK_EX));
		else
			lock_record(ends[1], F_WRLCK);
		break;
	case BY_EVENTFD:
		ends[0] = ends[1] = OK(eventfd(0, 0));
		break;
	case BY_TIMERFD:
		ends[0] = ends[1] = OK(timerfd_create(CLOCK_MONOTONIC, 0));
		break;
	case BY_QUEUE:
		ends[0] = ends[1] = OK(msgget(IPC_PRIVATE, 0600));
		break;
	case BY_POSITION:
		ends[0] = ends[1] = OK(open("/etc/passwd", O_RDONLY));
		break;
	case BY_ROOM:
		OK(pipe(ends));
		EQ(PAGE, fcntl(ends[1], F_SETPIPE_SZ, PAGE));
		EQ(PAGE, write(ends[1], line, PAGE));
		return (struct bell){ means, ends[0], ends[1], NULL };
	default:
		OK(pipe(ends));
	}
	bell.sleeper = ends[0];
	bell.waker = ends[1];
	return bell;
}

static void ring(const struct bell *bell, pid_t sleeper)
{
	struct itimerspec at_once = { .it_value.tv_nsec = 1 };

	switch (bell->means) {
	case BY_SIGNAL:
		OK(kill(sleeper, SIGUSR1));
		break;
	case BY_FUTEX:
		*bell->word = 1;
		OK(syscall(SYS_futex, bell->word, FUTEX_WAKE, 1));
		break;
	case BY_FLOCK:
		OK(flock(bell->waker, LOCK_UN));
		break;
	case BY_RECORD_LOCK:
		lock_record(bell->waker, F_UNLCK);
		break;
	case BY_TIMERFD:
		OK(timerfd_settime(bell->waker, 0, &at_once, NULL));
		break;
	case BY_HANGUP:
		OK(close(bell->waker));
		break;
	case BY_ROOM:
		EQ(PAGE, read(bell->waker, line, PAGE));
		break;
	case BY_QUEUE:
		OK(msgsnd(bell->waker, &(long){ 1 }, 0, 0));
		break;
	case BY_POSITION:
		await(bell->waker);
		break;
	case BY_EXIT:
		_exit(0);
	default:
		OK(eventfd_write(bell->waker, 1));
	}
}

static void sleep_on(const struct bell *bell)
{
	sigset_t set = only(SIGUSR1);

	switch (bell->means) {
	case BY_SIGNAL:
		EQ(SIGUSR1, sigwaitinfo(&set, NULL));
		break;
	case BY_FUTEX:
		while (!*bell->word)
			syscall(SYS_futex, bell->word, FUTEX_WAIT, 0, NULL);
		break;
	case BY_FLOCK:
		OK(flock(bell->sleeper, LOCK_EX));
		break;
	case BY_RECORD_LOCK:
		lock_record(bell->sleeper, F_WRLCK);
		break;
	case BY_ROOM:
		post(bell->sleeper);
		break;
	case BY_QUEUE:
		OK(msgrcv(bell->sleeper, &(long){ 0 }, 0, 0, 0));
		OK(msgctl(bell->sleeper, IPC_RMID, NULL));
		break;
	case BY_POSITION:
		while (!OK(lseek(bell->sleeper, 0, SEEK_CUR)))
			usleep(500);
		break;
	case BY_EXIT:
		OK(wait(NULL));
		break;
	default:
		EQ(bell->means == BY_HANGUP ? 0 : 8, read(bell->sleeper, line, 8));
	}
}

static void keep_order(enum means means)
{
	static struct sink sinks[KINDS];
	struct bell bells[ROUNDS];
	pid_t parent = getpid(), child = 0;
	int go[2];

	block(SIGUSR1);
	OK(pipe(go));
	for (int kind = 0; kind < KINDS; kind++)
		if (!sinks[kind].in)
			sinks[kind] = open_sink(kind);
	for (int round = 0; round < ROUNDS; round++)
		bells[round] = make_bell(means);

	for (int round = 0; round < ROUNDS; round++) {
		const struct sink *sink = &sinks[round / 2];

		if (!child || means == BY_EXIT)
			child = OK(fork());
		if (!child) {
			OK(close(go[1]));
			for (; round < ROUNDS; round++) {
				await(go[0]);
				put(&sinks[round / 2], 'a');
				put_late(&sinks[round / 2], 'b');
				ring(&bells[round], parent);
			}
			_exit(0);
		}
		if (means == BY_HANGUP)
			OK(close(bells[round].waker));
		post(go[1]);
		sleep_on(&bells[round]);
		if (round % 2)
			put(sink, 'c');
		take(sink, round % 2 ? "abc" : "ab");
	}
	if (means != BY_EXIT)
		EQ(0, exit_code(child));
}

AS_ON_LINUX(keeps_order_when_it_wakes_by_an_output)
{
	keep_order(BY_PIPE);
	keep_order(BY_SIGNAL);
	keep_order(BY_FLOCK);
}

AS_ON_LINUX(keeps_order_when_it_wakes_by_an_input)
{
	keep_order(BY_TIMERFD);
	keep_order(BY_ROOM);
	keep_order(BY_POSITION);
}

AS_ON_LINUX(keeps_order_when_it_wakes_by_a_futex)
{
	keep_order(BY_FUTEX);
}

SLOW_AS_ON_LINUX(keeps_order_when_it_wakes_by_leaving)
{
	keep_order(BY_HANGUP);
	keep_order(BY_EXIT);
}

SLOW_AS_ON_LINUX(keeps_order_when_it_wakes_by_other_means)
{
	keep_order(BY_RECORD_LOCK);
	keep_order(BY_EVENTFD);
	keep_order(BY_QUEUE);
}

static void narrow_the_loopback(void)
{
	execlp("ip", "ip", "link", "set", "lo", "mtu", "1500", NULL);
	_exit(1);
}

AS_ON_LINUX(may_not_send_fragments)
{
	struct sockaddr_in address = loopback(9);
	char datagram[2000] = {};
	int fd;

	private_network();
	fd = bound(SOCK_DGRAM, 9);
	EQ(0, fate_of(narrow_the_loopback));
	OK(setsockopt(fd, IPPROTO_IP, IP_MTU_DISCOVER, &(int){ IP_PMTUDISC_DO }, sizeof(int)));
	EQ(1, sendto(fd, datagram, 1, 0, &address, sizeof(address)));
	FAILS(EMSGSIZE, sendto(fd, datagram, sizeof(datagram), 0, &address, sizeof(address)));
}

TEST_HARNESS_MAIN
