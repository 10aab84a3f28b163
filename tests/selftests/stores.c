// SPDX-License-Identifier: GPL-2.0
/* Stores to a shared mapping reach its file once the variants agree, and no sooner. */

#include <setjmp.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

#include "shared_memory.h"

#define FILE_PATH "/tmp/stores"
#define SEGMENT_PATH "/dev/shm/stores"

static sigjmp_buf after_bus_error;

static void on_bus_error(int number)
{
	siglongjmp(after_bus_error, 1);
}

static bool store_fails(volatile char *address)
{
	signal(SIGBUS, on_bus_error);
	if (sigsetjmp(after_bus_error, 1))
		return true;
	*address = 1;
	return false;
}

static void mix_stores_and_calls(int fd)
{
	char *page = share(sized(fd, PAGE + 10), 3 * PAGE), *other = share(fd, PAGE), copy[4];
	int ends[2];

	memcpy(page, "abc", sizeof("abc"));
	SAME("abc", other);
	EQ('b', byte_at(fd, 1));
	page[0] = 'A';
	EQ(2, pwrite(fd, "\0C", 2, 1));
	page[3] = 'D';
	SAME("A\0CD", other);
	OK(pipe(ends));
	EQ(4, sendfile(ends[1], fd, &(off_t){ 0 }, 4));
	EQ(4, read(ends[0], copy, 4));
	SAME("A\0CD", copy);
	EQ(4, pread(fd, page + PAGE, 4, 0));
	EQ('D', byte_at(fd, PAGE + 3));

	page[5] = 'F';
	EQ('F', ((char *)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0))[5]);
	page[PAGE + 20] = 'x';
	OK(msync(page, 3 * PAGE, MS_SYNC));
	EQ(PAGE + 10, lseek(fd, 0, SEEK_END));
	TRUE(store_fails(page + 2 * PAGE));
	sized(fd, 3 * PAGE);
	TRUE(!store_fails(page + 2 * PAGE));

	page[6] = 'G';
	sized(fd, 1);
	TRUE(store_fails(page + PAGE));
	sized(fd, 3 * PAGE);
	SAME("A\0\0\0\0\0\0", page);
	EQ(0, page[2 * PAGE]);
}

AS_ON_LINUX(mixes_stores_and_calls)
{
	mix_stores_and_calls(named_file(FILE_PATH, 0));
	mix_stores_and_calls(OK(memfd_create("stores", 0)));
	OK(unlink(FILE_PATH));
	enter_disk("ramfs", NULL);
	mix_stores_and_calls(named_file("file", 0));
}

AS_ON_LINUX(stores_whatever_the_open_file_is_for)
{
	int fd;

	enter_disk("ramfs", NULL);
	OK(close(named_file("log", 2 * PAGE)));
	fd = OK(open("log", O_RDWR | O_APPEND));
	OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1, RLIM_INFINITY }));
	((char *)share(fd, 2 * PAGE))[PAGE] = 'x';
	EQ('x', byte_at(fd, PAGE));
	EQ(2 * PAGE, lseek(fd, 0, SEEK_END));
}

AS_ON_LINUX(makes_a_mapping_writable)
{
	int fd = named_file(FILE_PATH, 2 * PAGE);
	char *page = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);

	EQ(1, pwrite(fd, "a", 1, PAGE));
	EQ('a', page[PAGE]);
	OK(mprotect(page + PAGE, PAGE, READ_WRITE));
	page[PAGE]++;
	EQ('b', byte_at(fd, PAGE));
	OK(unlink(FILE_PATH));
}

static const char *look_at(int fd)
{
	const char *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);

	TRUE(page != MAP_FAILED && !*page);
	return page;
}

AS_ON_LINUX(shows_a_store_in_an_older_mapping)
{
	int fd = named_file(FILE_PATH, PAGE);
	const volatile char *old = look_at(OK(open(FILE_PATH, O_RDONLY)));

	*(volatile char *)share(fd, PAGE) = 'x';
	EQ('x', *old);
	OK(unlink(FILE_PATH));
}

/* As a database's reader does, it makes no call between the flag and the file. */
static void read_after_flag(bool by_store)
{
	int fd = named_file(FILE_PATH, PAGE), ready[2];
	volatile char *flag = shared_page();
	pid_t reader;

	OK(pipe(ready));
	reader = OK(fork());
	if (!reader) {
		const volatile char *old = look_at(OK(open(FILE_PATH, O_RDONLY)));

		post(ready[1]);
		for (volatile int left = 5 * 1000 * 1000; left; left--)
			continue;
		while (!*flag)
			continue;
		_exit(*old);
	}
	await(ready[0]);
	if (by_store)
		*(volatile char *)share(fd, PAGE) = 'x';
	else
		EQ(1, write(fd, "x", 1));
	*flag = 1;
	EQ('x', exit_code(reader));
	OK(unlink(FILE_PATH));
}

AS_ON_LINUX(shows_what_a_flag_in_memory_announces)
{
	read_after_flag(false);
	read_after_flag(true);
}

AS_ON_LINUX(is_done_with_the_file_after_munmap)
{
	int fd;
	char *page;

	enter_disk("ramfs", NULL);
	fd = named_file("file", PAGE);
	OK(flock(fd, LOCK_EX));
	page = share(fd, PAGE);
	*page = 'x';
	OK(munmap(page, PAGE));
	OK(close(fd));
	fd = OK(open("file", O_RDONLY));
	OK(flock(fd, LOCK_EX | LOCK_NB));
	EQ('x', byte_at(fd, 0));
}

AS_ON_LINUX(honours_seals)
{
	int fd = sized(memfd_create("sealed", MFD_ALLOW_SEALING), PAGE);
	char *page = share(fd, PAGE);

	FAILS(EBUSY, fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
	OK(fcntl(fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE));
	FAILS(EPERM, mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0));
	*page = 'x';
	OK(munmap(page, PAGE));
	OK(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
	EQ('x', byte_at(fd, 0));
}

/* More pages than one message lists. */
SLOW_AS_ON_LINUX(stores_to_many_pages)
{
	int fd = named_file(FILE_PATH, 100 * GIB);
	char *memory = share(fd, 100 * GIB);

	for (long page = 0; page < 5000; page++)
		memory[page * 16 * MIB] = page | 1;
	OK(msync(memory, 100 * GIB, MS_SYNC));
	for (long page = 0; page < 5000; page += 99)
		EQ((char)(page | 1), byte_at(fd, page * 16 * MIB));
	OK(unlink(FILE_PATH));
}

static int mapped[2], go_on[2];

static void lock_map_and_leave(void *unused)
{
	int fd = OK(open(FILE_PATH, O_RDWR));

	OK(flock(fd, LOCK_EX));
	*(char *)share(fd, PAGE) = 1;
	OK(close(fd));
	post(mapped[1]);
	await(go_on[0]);
}

AS_ON_LINUX(keeps_a_lock_as_long_as_its_own_mapping)
{
	int fd = named_file(FILE_PATH, PAGE);
	pid_t child;
	char *page;

	OK(pipe(mapped));
	OK(pipe(go_on));
	child = start_child(lock_map_and_leave, NULL);
	await(mapped[0]);
	page = share(fd, PAGE);
	FAILS(EWOULDBLOCK, flock(fd, LOCK_EX | LOCK_NB));
	post(go_on[1]);
	OK(flock(fd, LOCK_EX));
	EQ(1, *page);
	EQ(0, exit_code(child));
	OK(unlink(FILE_PATH));
}

AS_ON_LINUX(unmaps_what_it_never_touched)
{
	TRUE(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, OK(open("/etc/passwd", O_RDONLY)), 0) !=
	     MAP_FAILED);
	for (int i = 0; i < 10; i++) {
		int fd = named_file(FILE_PATH, PAGE);

		OK(munmap(share(fd, PAGE), PAGE));
		OK(close(fd));
		OK(unlink(FILE_PATH));
	}
}

/* The test looks through a mapping, of which the tree's node hears nothing when it is read. */
struct watched {
	int fd;
	const volatile char *bytes;
};

static struct watched watch(const char *path)
{
	struct watched file;

	close(named_file(path, PAGE));
	file.fd = OK(open(path, O_RDONLY));
	file.bytes = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file.fd, 0);
	TRUE(file.bytes != MAP_FAILED);
	setenv("STORES_PATH", path, 1);
	return file;
}

static void unwatch(struct watched file)
{
	OK(munmap((void *)file.bytes, PAGE));
	OK(close(file.fd));
}

static char *share_given_file(void)
{
	return share(OK(open(setting("STORES_PATH"), O_RDWR)), PAGE);
}

SCENARIO(stores_then_tells)
{
	char *page = share_given_file();

	puts("ready");
	let_the_follower_lag();
	*page = 'a';
	puts("stored");
	await(STDIN_FILENO);
	*page = 'b';
	if (getenv("STORES_KILLED"))
		raise(SIGKILL);
}

static void expect_stores_in_time(struct __test_metadata *_metadata, const char *path, int code)
{
	for (size_t i = 0; i < COUNT(ways); i++) {
		struct watched file = watch(path);
		struct run run;

		start_patiently(&run, "stores_then_tells", ways[i]);
		ASSERT_TRUE(run_read(&run, "stored"));
		EXPECT_EQ('a', *file.bytes);
		post(run.input_fd);
		EXPECT_EXIT(code, &run, run_finish(&run));
		EXPECT_EQ('b', *file.bytes);
		EXPECT_STREQ("", run.events);
		unwatch(file);
		unlink(path);
	}
}

TEST(a_store_is_there_before_the_next_output_or_exit)
{
	expect_stores_in_time(_metadata, FILE_PATH, 0);
	expect_stores_in_time(_metadata, SEGMENT_PATH, 0);
	setenv("STORES_KILLED", "1", 1);
	expect_stores_in_time(_metadata, FILE_PATH, 128 + SIGKILL);
}

SCENARIO(stores_between_queries)
{
	int fd = OK(open("/etc/passwd", O_RDONLY));
	volatile char *page = share_given_file();

	puts("ready");
	for (;;)
		*page = lseek(fd, 0, SEEK_END) > 0 ? 'a' : 'X';
}

/* Under strict, it spends most of its time in the query, waiting for the follower. */
TEST(a_process_killed_in_a_query_does_not_run_on)
{
	for (int i = 0; i < 5; i++) {
		struct watched file = watch(FILE_PATH);
		struct run run;

		start_patiently(&run, "stores_between_queries", "strict");
		ASSERT_TRUE(run_read(&run, "ready"));
		usleep(50 * 1000);
		kill(run.pid, SIGKILL);
		EXPECT_EXIT(128 + SIGKILL, &run, run_finish(&run));
		EXPECT_NE('X', *file.bytes);
		EXPECT_STREQ("", run.events);
		unwatch(file);
		unlink(FILE_PATH);
	}
}

SCENARIO(stores_other_bytes)
{
	const char *then = setting("STORES_THEN");
	int fd = OK(open(setting("STORES_PATH"), O_RDWR));
	char *page;

	if (!strcmp(then, "unlock"))
		OK(lockf(fd, F_LOCK, 0));
	page = share(fd, PAGE);
	*page = leads() ? 'L' : strcmp(then, "alone") ? 'F' : *page;

	if (!strcmp(then, "msync"))
		msync(page, PAGE, MS_SYNC);
	else if (!strcmp(then, "munmap"))
		munmap(page, PAGE);
	else if (!strcmp(then, "unlock"))
		TRUE(!lockf(fd, F_ULOCK, 0));
	else if (!strcmp(then, "read"))
		byte_at(fd, 1);
	else if (!strcmp(then, "exit"))
		return;
	puts("effect");
}

TEST(other_bytes_never_reach_the_file)
{
	static const char *const ends[] = { "write", "alone", "msync", "munmap", "unlock", "read",
					    "exit" };
	struct watched file;
	struct run run;

	for (size_t i = 0; i < COUNT(ends); i++) {
		setenv("STORES_THEN", ends[i], 1);
		file = watch(FILE_PATH);
		EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
			    run_scenario(&run, "stores_other_bytes", i % 2 ? "no-exec" : "no-leak"));
		EXPECT_TEXT("other bytes to a shared mapping of " FILE_PATH, run.events);
		EXPECT_STREQ("", run.output);
		EXPECT_EQ(0, *file.bytes) TH_LOG("%s", ends[i]);

		EXPECT_EXIT(0, &run, run_scenario(&run, "stores_other_bytes", NULL));
		EXPECT_EQ('L', *file.bytes);
		unwatch(file);
	}
	unlink(FILE_PATH);
}

SCENARIO(fills_a_segment)
{
	char *page = share_given_file();

	memcpy(page, "same", sizeof("same"));
	puts("same");
	await(STDIN_FILENO);
	*page = leads() ? 'L' : 'F';
	puts("other");
	await(STDIN_FILENO);
	memcpy(page, "last", sizeof("last"));
}

TEST(an_outsider_reads_a_segment_only_while_it_is_agreed)
{
	int fd = named_file(SEGMENT_PATH, PAGE), reading = OK(open(SEGMENT_PATH, O_RDONLY));
	struct run run;
	char byte;

	setenv("STORES_PATH", SEGMENT_PATH, 1);
	start_patiently(&run, "fills_a_segment", "no-leak");
	ASSERT_TRUE(run_read(&run, "same"));
	EXPECT_TRUE(holds(fd, "same"));
	post(run.input_fd);
	ASSERT_TRUE(run_read(&run, "other"));
	FAILS(EBUSY, pread(fd, &byte, 1, 0));
	FAILS(EBUSY, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reading, 0));
	EXPECT_TEXT("differs between the variants", run_events(&run));
	post(run.input_fd);
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_TRUE(holds(fd, "last"));
	unlink(SEGMENT_PATH);
}

TEST(an_outsider_cuts_off_what_was_stored)
{
	int fd = named_file(SEGMENT_PATH, PAGE);
	struct run run;

	setenv("STORES_PATH", SEGMENT_PATH, 1);
	start_patiently(&run, "fills_a_segment", "no-leak");
	ASSERT_TRUE(run_read(&run, "same"));
	sized(sized(fd, 0), PAGE);
	EXPECT_EQ(0, byte_at(fd, 0));
	post(run.input_fd);
	post(run.input_fd);
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_TRUE(holds(fd, "last"));
	unlink(SEGMENT_PATH);
}

SCENARIO(reads_a_segment)
{
	const volatile char *page = shmat(atoi(setting("STORES_ID")), NULL, SHM_RDONLY);

	TRUE(page != MAP_FAILED);
	printf("first %d\n", *page);
	await(STDIN_FILENO);
	printf("then %d\n", *page);
	OK(shmdt((const void *)page));
	puts("detached");
	await(STDIN_FILENO);
}

TEST(a_tree_that_only_reads_keeps_nobody_out)
{
	int id = OK(shmget(IPC_PRIVATE, PAGE, 0600));
	struct shmid_ds state;
	struct run run;
	char text[16];
	char *page;

	snprintf(text, sizeof(text), "%d", id);
	setenv("STORES_ID", text, 1);
	start_patiently(&run, "reads_a_segment", "no-leak");
	ASSERT_TRUE(run_read(&run, "first 0"));
	page = shmat(id, NULL, 0);
	ASSERT_NE(MAP_FAILED, page);
	*page = 7;
	OK(shmctl(id, IPC_STAT, &state));
	EXPECT_EQ(2, state.shm_nattch);

	post(run.input_fd);
	ASSERT_TRUE(run_read(&run, "detached"));
	EXPECT_TEXT("then 7", run.output);
	OK(shmctl(id, IPC_STAT, &state));
	EXPECT_EQ(1, state.shm_nattch);
	post(run.input_fd);
	EXPECT_EXIT(0, &run, run_finish(&run));
	OK(shmctl(id, IPC_RMID, NULL));
}

static void expect_both_named(struct __test_metadata *_metadata, struct run *run)
{
	char text[64];

	EXPECT_TEXT("\"sharing-refused\"", run_events(run));
	snprintf(text, sizeof(text), "\"pid\":%d,", run->pid);
	EXPECT_TEXT(text, run->events);
	snprintf(text, sizeof(text), "\"other_pid\":%d,", getpid());
	EXPECT_TEXT(text, run->events);
}

SCENARIO(maps_or_tells_why)
{
	void *page = getenv("STORES_ID") ? shmat(atoi(setting("STORES_ID")), NULL, 0) :
		     mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, OK(open(FILE_PATH, O_RDWR)), 0);

	printf("errno %d\n", page == MAP_FAILED ? errno : 0);
	await(STDIN_FILENO);
}

static void *map_outside(int fd, int id)
{
	return fd < 0 ? shmat(id, NULL, 0) : mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0);
}

static void expect_only_the_first(struct __test_metadata *_metadata, int fd, int id)
{
	void *page = map_outside(fd, id);
	struct run run;

	start_patiently(&run, "maps_or_tells_why", NULL);
	post(run.input_fd);
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_STREQ("errno 0\n", run.output);

	start_patiently(&run, "maps_or_tells_why", "no-leak");
	ASSERT_TRUE(run_read(&run, "\n"));
	EXPECT_STREQ("errno 16\n", run.output);
	expect_both_named(_metadata, &run);
	post(run.input_fd);
	EXPECT_EXIT(0, &run, run_finish(&run));
	OK(munmap(page, PAGE));

	start_patiently(&run, "maps_or_tells_why", "no-leak");
	ASSERT_TRUE(run_read(&run, "\n"));
	EXPECT_STREQ("errno 0\n", run.output);
	FAILS(EBUSY, map_outside(fd, id));
	expect_both_named(_metadata, &run);
	post(run.input_fd);
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_NE(MAP_FAILED, map_outside(fd, id));
}

TEST(a_tree_and_an_outsider_cannot_both_store)
{
	int id = OK(shmget(IPC_PRIVATE, PAGE, 0600));
	char text[16];

	expect_only_the_first(_metadata, named_file(FILE_PATH, PAGE), 0);
	unlink(FILE_PATH);
	snprintf(text, sizeof(text), "%d", id);
	setenv("STORES_ID", text, 1);
	expect_only_the_first(_metadata, -1, id);
	shmctl(id, IPC_RMID, NULL);
}

TEST_HARNESS_MAIN
