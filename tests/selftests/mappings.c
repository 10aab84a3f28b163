// SPDX-License-Identifier: GPL-2.0
/* A mapping follows its file, and costs only the pages that are touched. */

#include <linux/futex.h>
#include <setjmp.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "as_on_linux.h"

#define BUS_ERROR (-1)
#define OUTSIDE_FILE "/tmp/mappings-outside"

static sigjmp_buf after_bus_error;
static const volatile char *touched;

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	EQ(BUS_ADRERR, info->si_code);
	TRUE(info->si_addr == touched);
	siglongjmp(after_bus_error, 1);
}

/* The byte, or BUS_ERROR. It makes no compared call, which could refresh the mapping. */
static int peek(const char *address)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	OK(sigaction(SIGBUS, &action, NULL));
	touched = address;
	if (sigsetjmp(after_bus_error, 1))
		return BUS_ERROR;
	return (unsigned char)*touched;
}

static void put(int fd, off_t offset, char byte)
{
	EQ(1, pwrite(fd, &byte, 1, offset));
}

/* The first page is all 'a', the second all 'b', and so on. */
static int lettered(int fd, int count)
{
	char page[PAGE];

	for (int i = 0; i < count; i++) {
		memset(page, 'a' + i, PAGE);
		EQ(PAGE, pwrite(fd, page, PAGE, i * PAGE));
	}
	return fd;
}

static char *map_at(int fd, size_t len, int flags, off_t offset)
{
	int protection = PROT_READ | (flags & MAP_PRIVATE ? PROT_WRITE : 0);
	char *view = mmap(NULL, len, protection, flags, fd, offset);

	TRUE(view != MAP_FAILED);
	return view;
}

static char *map(int fd, int count, int flags)
{
	return map_at(fd, count * PAGE, flags, 0);
}

static int reopen(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return OK(open(path, flags));
}

static void see_each_way_of_writing(int fd)
{
	char *shared = map(lettered(fd, 2), 2, MAP_SHARED), *private = map(fd, 2, MAP_PRIVATE);
	struct iovec parts[] = { { "3", 1 }, { "4", 1 } };
	int other = reopen(fd, O_RDWR), ends[2];

	EQ('a', shared[0]);
	EQ('a', private[0]);
	put(fd, 0, '1');
	EQ('1', shared[0]);
	EQ('1', private[0]);
	EQ(1, write(other, "2", 1));
	EQ('2', shared[0]);
	EQ(2, pwritev(fd, parts, 2, PAGE - 1));
	SAME("a34b", shared + PAGE - 2);
	SAME("a34b", private + PAGE - 2);

	EQ(1, sendfile(other, fd, &(off_t){ PAGE }, 1));
	SAME("24a", shared);
	EQ(1, copy_file_range(fd, &(off_t){ PAGE + 1 }, other, NULL, 1, 0));
	SAME("24ba", shared);
	OK(pipe(ends));
	post(ends[1]);
	EQ(1, splice(ends[0], NULL, other, NULL, 1, 0));
	SAME("24b!a", shared);

	OK(close(reopen(fd, O_WRONLY | O_TRUNC)));
	EQ(BUS_ERROR, peek(shared));
	put(fd, 1, '5');
	SAME("\0" "5\0", private);
}

AS_ON_LINUX(sees_its_own_writes)
{
	see_each_way_of_writing(nameless_file(0));
}

AS_ON_LINUX(follows_on_other_file_systems)
{
	see_each_way_of_writing(OK(memfd_create("mapped", 0)));
	enter_disk("ramfs", NULL);
	see_each_way_of_writing(file_with("file", ""));

	enter_disk("tmpfs", NULL);
	TRUE(!mkdir("lower", 0700) && !mkdir("upper", 0700) && !mkdir("work", 0700));
	OK(close(file_with("lower/old", "old")));
	OK(mkdir("both", 0700));
	OK(mount("none", "both", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"));
	see_each_way_of_writing(file_with("both/new", ""));
	see_each_way_of_writing(OK(open("both/old", O_RDWR)));
}

/* Many changes fall into one tick of the file's clock, and none changes its size. */
AS_ON_LINUX(sees_each_version_in_turn)
{
	int fd = lettered(nameless_file(0), 4);
	char *view = map(fd, 4, MAP_SHARED);

	for (int version = 0; version < 100; version++) {
		put(fd, version % 4 * PAGE, version);
		if (version % 25 == 0)
			let_the_follower_lag();
		EQ(version, view[version % 4 * PAGE]);
	}
}

AS_ON_LINUX(sees_a_log_grow)
{
	int fd = nameless_file(O_APPEND);
	char *view = map(fd, 3, MAP_SHARED), line[1000];

	for (int i = 0; i < 12; i++) {
		let_the_follower_lag();
		EQ(i ? 0 : BUS_ERROR, peek(view + i * sizeof(line)));
		memset(line, 'a' + i, sizeof(line));
		EQ(sizeof(line), write(fd, line, sizeof(line)));
		EQ(0, memcmp(view + i * sizeof(line), line, sizeof(line)));
	}
}

AS_ON_LINUX(follows_the_size)
{
	int fd = lettered(nameless_file(0), 1);
	char *view = map(fd, 8, MAP_SHARED);

	EQ(BUS_ERROR, peek(view + PAGE));
	put(fd, 2 * PAGE, 'w');
	EQ(0, peek(view + PAGE));
	EQ('w', peek(view + 2 * PAGE));
	EQ(0, peek(view + 3 * PAGE - 1));
	EQ(BUS_ERROR, peek(view + 3 * PAGE));
	OK(ftruncate(fd, 3 * PAGE + 1));
	EQ(0, peek(view + 3 * PAGE));
	OK(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, 5 * PAGE));
	EQ(BUS_ERROR, peek(view + 4 * PAGE));
	OK(fallocate(fd, 0, 0, 5 * PAGE));
	EQ(0, peek(view + 4 * PAGE));

	OK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, 2));
	SAME("a\0\0a", view);
	OK(ftruncate(fd, 10));
	SAME("a\0", view + 9);
	EQ(BUS_ERROR, peek(view + 2 * PAGE));
	OK(ftruncate(fd, 8 * PAGE));
	EQ(0, peek(view + 2 * PAGE));
	EQ(0, peek(view + 10));
}

static void touch_what_was_cut_off(void)
{
	int fd = lettered(nameless_file(0), 2);
	volatile char *view = map(fd, 2, MAP_SHARED);

	EQ('b', view[PAGE]);
	OK(ftruncate(fd, PAGE));
	EQ('b', view[PAGE]);
}

AS_ON_LINUX(dies_of_a_bus_error)
{
	EQ(128 + SIGBUS, fate_of(touch_what_was_cut_off));
}

AS_ON_LINUX(copies_a_private_page_when_it_is_written)
{
	int fd = lettered(nameless_file(0), 4);
	char *view = map(fd, 4, MAP_PRIVATE), *shared = map(fd, 4, MAP_SHARED);

	view[0] = 'P';
	EQ('b', view[PAGE]);
	EQ(1, pread(fd, view + 2 * PAGE, 1, 0));
	for (int i = 0; i < 4; i++)
		put(fd, i * PAGE + 1, 'F');
	SAME("Pa", view);
	SAME("bF", view + PAGE);
	SAME("ac", view + 2 * PAGE);
	SAME("aF", shared);
	view[3 * PAGE] = 'P';
	SAME("PF", view + 3 * PAGE);

	OK(madvise(view, PAGE, MADV_DONTNEED));
	SAME("aF", view);
	/* A hole leaves the copies alone, but truncation takes them too. */
	OK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, PAGE, 2 * PAGE));
	EQ(0, view[PAGE]);
	SAME("ac", view + 2 * PAGE);
	OK(ftruncate(fd, 3 * PAGE));
	EQ(BUS_ERROR, peek(view + 3 * PAGE));
	OK(ftruncate(fd, 4 * PAGE));
	EQ(0, peek(view + 3 * PAGE));
}

AS_ON_LINUX(follows_in_parent_and_child)
{
	int fd = lettered(nameless_file(0), 3), pair[2];
	char *shared = map(fd, 4, MAP_SHARED), *private = map(fd, 3, MAP_PRIVATE);
	pid_t child;

	OK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	EQ('a', shared[0]);
	private[0] = 'P';
	child = OK(fork());
	if (!child) {
		OK(close(pair[0]));
		SAME("Pa", private);
		private[0] = 'C';
		put(fd, 0, '1');
		put(fd, 3 * PAGE, '2');
		EQ('b', shared[PAGE]);
		post(pair[1]);
		await(pair[1]);
		EQ('3', shared[PAGE]);
		EQ('3', private[PAGE]);
		EQ('c', shared[2 * PAGE]);
		OK(ftruncate(fd, 1));
		_exit(0);
	}
	OK(close(pair[1]));
	await(pair[0]);
	EQ('1', shared[0]);
	EQ('2', peek(shared + 3 * PAGE));
	EQ('P', private[0]);
	put(fd, PAGE, '3');
	post(pair[0]);
	EQ(0, exit_code(child));
	EQ(BUS_ERROR, peek(shared + 3 * PAGE));
}

AS_ON_LINUX(outlives_its_descriptor_and_its_mapper)
{
	int fd, writer, ends[2], verdict[2];
	char *view;

	enter_disk("tmpfs", NULL);
	writer = lettered(file_with("file", ""), 2);
	OK(pipe(ends));
	OK(pipe(verdict));
	if (OK(fork())) {
		OK(close(verdict[1]));
		OK(wait(NULL));
		put(writer, PAGE, 'w');
		post(ends[1]);
		await(verdict[0]);
		return;
	}
	fd = OK(open("file", O_RDONLY));
	view = map(fd, 2, MAP_SHARED);
	OK(close(fd));
	EQ(fd, file_with("other", "other"));
	OK(rename("other", "file"));
	if (!OK(fork())) {
		await(ends[0]);
		EQ('a', view[0]);
		SAME("wb", view + PAGE);
		post(verdict[1]);
	}
}

static int threads_file;
static pthread_barrier_t threads_barrier;

static void *write_and_look(void *own)
{
	static char *view;
	long me = (long)own;

	if (!me)
		view = map(threads_file, 3, MAP_SHARED);
	for (int round = 0; round < 5; round++) {
		put(threads_file, me * PAGE, round);
		pthread_barrier_wait(&threads_barrier);
		for (int i = 0; i < 3; i++)
			EQ(round, view[i * PAGE]);
		pthread_barrier_wait(&threads_barrier);
	}
	return NULL;
}

AS_ON_LINUX(follows_in_each_thread)
{
	pthread_t second, third;

	threads_file = lettered(nameless_file(0), 3);
	EQ(0, pthread_barrier_init(&threads_barrier, NULL, 3));
	second = start_thread(write_and_look, (void *)1);
	third = start_thread(write_and_look, (void *)2);
	write_and_look(NULL);
	join(second);
	join(third);
}

AS_ON_LINUX(can_be_moved_grown_and_split)
{
	int fd = lettered(nameless_file(0), 8);
	char *view = map_at(fd, 1, MAP_SHARED, PAGE), *place = pages(6), *twin;

	EQ('b', view[PAGE - 1]);
	view = mremap(view, PAGE, 4 * PAGE, MREMAP_MAYMOVE);
	TRUE(view != MAP_FAILED);
	EQ('e', view[3 * PAGE]);
	TRUE(mremap(view, 4 * PAGE, 6 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place);
	twin = mremap(place, 0, PAGE, MREMAP_MAYMOVE);
	TRUE(twin != MAP_FAILED);
	OK(munmap(place + PAGE, PAGE));
	OK(mprotect(place + 3 * PAGE, PAGE, PROT_NONE));
	TRUE(mmap(place + 4 * PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED);
	for (int i = 0; i < 8; i++)
		put(fd, i * PAGE, '0' + i);
	OK(mprotect(place + 3 * PAGE, PAGE, PROT_READ));
	SAME("1b", twin);
	SAME("1b", place);
	SAME("3d", place + 2 * PAGE);
	SAME("4e", place + 3 * PAGE);
	SAME("0a", place + 4 * PAGE);
	SAME("6g", place + 5 * PAGE);

	view = map(fd, 1, MAP_PRIVATE);
	view[0] = 'P';
	view = mremap(view, PAGE, 9 * PAGE, MREMAP_MAYMOVE);
	TRUE(view != MAP_FAILED);
	EQ('P', view[0]);
	EQ('7', view[7 * PAGE]);
	EQ(BUS_ERROR, peek(view + 8 * PAGE));
}

AS_ON_LINUX(follows_after_any_advice)
{
	static const int advice[] = {
		MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED, MADV_COLD,
		MADV_POPULATE_READ,
	};
	int fd = lettered(nameless_file(0), 2);
	char *view = map(fd, 3, MAP_SHARED), *filled = map(fd, 3, MAP_SHARED | MAP_POPULATE);
	char *locked = map(fd, 2, MAP_SHARED), *copied = map(fd, 2, MAP_PRIVATE);

	OK(mlock(locked, 2 * PAGE));
	OK(madvise(copied, PAGE, MADV_POPULATE_WRITE));
	for (size_t i = 0; i < COUNT(advice); i++) {
		OK(madvise(view, 2 * PAGE, advice[i]));
		put(fd, 0, i);
		EQ(i, view[0]);
		EQ(i, filled[0]);
		EQ(i, locked[0]);
	}
	EQ('a', copied[0]);
	OK(msync(view, 2 * PAGE, MS_SYNC | MS_INVALIDATE));
	FAILS(EFAULT, madvise(view, 3 * PAGE, MADV_POPULATE_READ));
	FAILS(EINVAL, madvise(view, PAGE, MADV_FREE));
	EQ(BUS_ERROR, peek(filled + 2 * PAGE));
}

/* Each call gets a new mapping, so that the kernel is the first to touch it. */
AS_ON_LINUX(serves_as_an_argument)
{
	int fd = lettered(nameless_file(0), 3), copy = nameless_file(O_APPEND), ends[2];
	struct iovec parts[] = { { map(fd, 1, MAP_SHARED), 1 }, { map(fd, 1, MAP_PRIVATE), 2 } };
	char bytes[8], *view;

	OK(pipe(ends));
	EQ(2, write(ends[1], map(fd, 2, MAP_SHARED) + PAGE - 1, 2));
	EQ(3, writev(ends[1], parts, 2));
	view = map(fd, 2, MAP_PRIVATE);
	EQ(5, read(ends[0], view + PAGE - 2, 8));
	SAME("aabaaab", view + PAGE - 3);
	OK(fstat(fd, (struct stat *)map(fd, 1, MAP_PRIVATE)));
	FAILS(EFAULT, pread(fd, map(fd, 1, MAP_SHARED), 1, 0));
	FAILS(EAGAIN, syscall(SYS_futex, map(fd, 1, MAP_PRIVATE), FUTEX_WAIT_PRIVATE, 0, NULL));

	EQ(5, pwrite(fd, "/dev", 5, 2 * PAGE));
	OK(access(map(fd, 3, MAP_SHARED) + 2 * PAGE, F_OK));
	FAILS(EFAULT, access(map(fd, 4, MAP_SHARED) + 3 * PAGE, F_OK));
	FAILS(EFAULT, write(ends[1], map(fd, 4, MAP_SHARED) + 3 * PAGE, 1));

	/* What was appended is what the file held then. */
	view = map(fd, 2, MAP_SHARED);
	post(copy);
	let_the_follower_lag();
	EQ(2, write(copy, view, 2));
	EQ(2, pwrite(fd, view + PAGE, 2, 0));
	SAME("bba", view);
	EQ(3, pread(copy, bytes, sizeof(bytes), 0));
	SAME("!aa", bytes);
}

/* Each ISA's memcmp() and strlen() read ahead by their own amounts, too. */
AS_ON_LINUX(has_pages_that_one_variant_alone_touches)
{
	int fd = nameless_file(0);
	char *view = map_at(fd, 64 * MIB, MAP_SHARED, 0);

	for (int round = 1; round < 4; round++) {
		put(fd, 16 * MIB, round);
		put(fd, 48 * MIB, round);
		EQ(round, view[leads() ? 16 * MIB : 48 * MIB]);
	}
}

static long resident_bytes(void)
{
	char *after_size;

	strtol(read_file("/proc/self/statm"), &after_size, 10);
	return strtol(after_size, NULL, 10) * PAGE;
}

AS_ON_LINUX(costs_what_is_touched)
{
	int fd = nameless_file(0);
	char *view, *data = pages(4 * MIB / PAGE);
	long before;

	OK(ftruncate(fd, 100 * GIB));
	put(fd, 77 * GIB + 5, 'x');
	before = resident_bytes();
	view = map_at(fd, 100 * GIB, MAP_SHARED, 0);
	EQ('x', view[77 * GIB + 5]);
	TRUE(resident_bytes() - before < MIB);
	EQ(0, view[100 * GIB - 1]);
	EQ('x', map_at(fd, PAGE, MAP_PRIVATE, 77 * GIB)[5]);

	fill_pattern(data, 4 * MIB);
	EQ(4 * MIB, pwrite(fd, data, 4 * MIB, 5 * GIB));
	before = resident_bytes();
	EQ(0, memcmp(view + 5 * GIB, data, 4 * MIB));
	TRUE(resident_bytes() - before > 3 * MIB);
	OK(munmap(view, 100 * GIB));
	TRUE(resident_bytes() - before < MIB);
}

SLOW_AS_ON_LINUX(has_many_mappings)
{
	int fd = nameless_file(0);
	char *views[500];

	OK(ftruncate(fd, 2 * GIB));
	for (size_t i = 0; i < COUNT(views); i++) {
		int mapped = i % 2 ? fd : lettered(nameless_file(0), 1);

		views[i] = map_at(mapped, 2 * GIB, MAP_SHARED, 0);
		EQ(i % 2 ? 0 : 'a', views[i][i]);
	}
	put(fd, 0, 'w');
	for (size_t i = 0; i < COUNT(views); i++)
		EQ(i % 2 ? 'w' : 'a', views[i][0]);
	TRUE(resident_bytes() < 64 * MIB);
}

AS_ON_LINUX(refuses_what_linux_refuses)
{
	int fd = lettered(nameless_file(0), 1), reading = reopen(fd, O_RDONLY);
	int writing = reopen(fd, O_WRONLY);

	FAILS(EACCES, mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, writing, 0));
	FAILS(EACCES, mprotect(map(reading, 1, MAP_SHARED), PAGE, PROT_READ | PROT_WRITE));
	FAILS(EOVERFLOW, mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, INT64_MAX - PAGE + 1));
	EQ(BUS_ERROR, peek(map_at(fd, PAGE, MAP_SHARED, GIB)));
}

/* Each byte of input is what the last page now starts with, and 0 if that page is gone. */
SCENARIO(watches_a_file)
{
	int fd = OK(open(OUTSIDE_FILE, O_RDONLY)), round = 0;
	char *view = map(fd, 2, MAP_SHARED), expected;

	EQ('b', view[PAGE]);
	for (;;) {
		printf("round %d\n", round++);
		if (!OK(read(STDIN_FILENO, &expected, 1)))
			return;
		if (getenv("LOCKING"))
			OK(flock(fd, LOCK_SH));
		EQ(expected ?: BUS_ERROR, peek(view + PAGE));
		if (getenv("LOCKING"))
			OK(flock(fd, LOCK_UN));
	}
}

static void change_from_outside(struct __test_metadata *_metadata, void (*change)(int, char))
{
	static const char versions[] = { 'x', 'y', 0, 'z', 'w' };
	struct run run;
	char round[16];

	signal(SIGPIPE, SIG_IGN);
	for (size_t way = 0; way < COUNT(ways); way++) {
		int fd = lettered(file_with(OUTSIDE_FILE, ""), 2);

		start_patiently(&run, "watches_a_file", ways[way]);
		for (size_t i = 0; i < COUNT(versions); i++) {
			snprintf(round, sizeof(round), "round %zu\n", i);
			if (!run_read(&run, round))
				break;
			if (!versions[i] || (i && !versions[i - 1]))
				OK(ftruncate(fd, versions[i] ? 2 * PAGE : PAGE));
			if (versions[i])
				change(fd, versions[i]);
			EQ(1, write(run.input_fd, &versions[i], 1));
		}
		expect_quiet_end(_metadata, &run, ways[way]);
		OK(close(fd));
		OK(unlink(OUTSIDE_FILE));
	}
}

static void write_the_page(int fd, char byte)
{
	put(fd, PAGE, byte);
}

static char *store_in_the_page(int fd, char byte)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, PAGE);

	TRUE(page != MAP_FAILED);
	*page = byte;
	return page;
}

static void store_and_stay(int fd, char byte)
{
	store_in_the_page(fd, byte);
}

static void store_and_leave(int fd, char byte)
{
	OK(flock(fd, LOCK_EX));
	OK(munmap(store_in_the_page(fd, byte), PAGE));
	OK(flock(fd, LOCK_UN));
}

TEST(sees_an_unprotected_writer)
{
	change_from_outside(_metadata, write_the_page);
}

TEST(sees_stores_to_an_unprotected_mapping)
{
	change_from_outside(_metadata, store_and_stay);
}

TEST(sees_stores_made_under_a_lock)
{
	setenv("LOCKING", "1", 1);
	change_from_outside(_metadata, store_and_leave);
}

AS_ON_LINUX(loses_written_pages_at_any_truncation)
{
	int fd = lettered(nameless_file(0), 2), log = reopen(fd, O_WRONLY | O_APPEND);
	char *view = map(fd, 4, MAP_PRIVATE), page[PAGE] = {};
	pid_t child;

	/* The file is as long as before by the time that this process looks. */
	view[PAGE] = 'x';
	child = OK(fork());
	if (!child) {
		OK(ftruncate(fd, 0));
		lettered(fd, 2);
		_exit(0);
	}
	EQ(0, exit_code(child));
	EQ('b', peek(view + PAGE));

	/* It has grown by a write that was deferred. */
	EQ(PAGE, write(log, page, PAGE));
	EQ(PAGE, write(log, page, PAGE));
	view[3 * PAGE] = 'x';
	OK(ftruncate(fd, 3 * PAGE));
	EQ(BUS_ERROR, peek(view + 3 * PAGE));
}

AS_ON_LINUX(takes_room_for_a_hole_in_tmpfs)
{
	char *view;
	int fd;

	enter_disk("tmpfs", "size=4096");
	fd = OK(open("sparse", O_RDWR | O_CREAT, 0600));
	OK(ftruncate(fd, 2 * PAGE));
	view = map(fd, 2, MAP_SHARED);
	EQ(0, peek(view));
	EQ(BUS_ERROR, peek(view + PAGE));
}

TEST_HARNESS_MAIN
