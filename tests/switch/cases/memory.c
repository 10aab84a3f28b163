// SPDX-License-Identifier: GPL-2.0
/* Every node sees one address space, whatever is done to its mappings. */
#include "cases.h"
#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/shm.h>

static sigjmp_buf escape;

static void leave_fault(int sig)
{
	siglongjmp(escape, sig);
}

NOINLINE int signal_from(volatile char *address, bool writes)
{
	int sig;

	signal(SIGSEGV, leave_fault);
	signal(SIGBUS, leave_fault);
	sig = sigsetjmp(escape, 1);
	if (!sig && writes)
		*address = 1;
	else if (!sig)
		(void)*address;
	return sig;
}

static void fill(long *words, size_t pages, long seed)
{
	for (size_t i = 0; i < pages * PAGE / sizeof(*words); i += 61)
		words[i] = seed + (long)i;
}

static void verify(const long *words, size_t pages, long seed)
{
	for (size_t i = 0; i < pages * PAGE / sizeof(*words); i += 61)
		CHECK(words[i] == seed + (long)i);
}

/* More pages than can travel with a thread, so the rest is fetched. */
CASE(pages_follow_every_write)
{
	const size_t pages = 700;
	long *words = map_pages(pages, MAP_PRIVATE);

	for (long round = 0; round < 5; round++) {
		fill(words, pages, round);
		hop();
		verify(words, pages, round);
	}
}

/* Long enough for a page to stop travelling, in each of the two ways, and to start again. */
CASE(pages_settle_and_travel_again)
{
	static long data[PAGE / sizeof(long)] = { 5 };
	volatile long *words = map_pages(2, MAP_PRIVATE), *one_sided = words + PAGE / sizeof(long);
	long expected = 0, count = 0;

	for (int round = 0; round < 150; round++) {
		if (round % 50 < 3) {
			*words = ++expected;
			data[1]++;
		}
		if (round < 4 || round % 2 || round > 140)
			CHECK((*one_sided)++ == count++);
		hop();
		CHECK(*words == expected && OPAQUE(data[0]) == 5 && OPAQUE(data[1]) == expected);
	}
}

/* One would put zeroes over the pages around it that are away. */
CASE(no_huge_page_is_to_be_had)
{
	const size_t huge = 512, count = 3;
	char *room = map_pages((count + 1) * huge, MAP_PRIVATE);

	room += -(uintptr_t)room % (huge * PAGE);
	CHECK(!prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0));
	CHECK(!madvise(room, count * huge * PAGE, MADV_HUGEPAGE));
	go_away();
	for (size_t i = 0; i < count; i++)
		fill((long *)(room + i * huge * PAGE), huge / 2, 1);
	go_home();
	for (size_t i = 0; i < count; i++) {
		OPAQUE(room)[(i + 1) * huge * PAGE - 1] = 1;
		verify((long *)(room + i * huge * PAGE), huge / 2, 1);
	}
}

SCENE(store_across_pages)
{
	char *file = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, open(args[0], O_RDWR), 0);

	CHECK(file != MAP_FAILED);
	go_away();
	memset(file + PAGE - 4, -1, 8);
}

CASE(unmapped_memory_comes_back_empty)
{
	for (int round = 0; round < 8; round++) {
		long *words = map_pages(4, MAP_PRIVATE);

		go_away();
		fill(words, 4, 1);
		if (round & 1)
			go_home();
		if (round & 2) {
			CHECK(!madvise(words, 4 * PAGE, MADV_DONTNEED));
		} else {
			CHECK(round & 4 || !munmap(words, 4 * PAGE));
			CHECK(round & 4 || signal_from((char *)words, false) == SIGSEGV);
			CHECK(mmap(words, 4 * PAGE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) == words);
		}
		for (int side = 0; side < 2; side++, hop())
			for (size_t i = 0; i < 4 * PAGE / sizeof(long); i++)
				CHECK(!words[i]);
	}
}

CASE(protections_hold_on_both_nodes)
{
	char *page = map_pages(1, MAP_PRIVATE);

	for (char round = 2; round < 6; round++) {
		hop();
		page[0] = round;
		CHECK(!mprotect(page, PAGE, PROT_READ));
		CHECK(page[0] == round && signal_from(page, true) == SIGSEGV);
		CHECK(!mprotect(page, PAGE, PROT_NONE));
		CHECK(signal_from(page, false) == SIGSEGV);
		CHECK(!mprotect(page, PAGE, PROT_READ | PROT_WRITE));
		CHECK(OPAQUE(page)[0] == round && !signal_from(page, true));
		CHECK(signal_from(NULL, false) == SIGSEGV);
	}
}

CASE(remapped_memory_keeps_its_contents)
{
	long *words = map_pages(8, MAP_PRIVATE), *target = map_pages(64, MAP_PRIVATE);

	go_away();
	fill(words, 8, 3);
	fill(target, 64, 4);
	CHECK(mremap(words, 8 * PAGE, 64 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
	for (int side = 0; side < 2; side++, hop()) {
		verify(target, 8, 3);
		CHECK(!target[61 * 100] && signal_from((char *)words, false) == SIGSEGV);
	}
}

CASE(heap_survives_churn)
{
	struct {
		unsigned char *bytes;
		size_t size;
	} slots[64] = {};

	for (unsigned int step = 0, seed = 1; step < 200; step++) {
		unsigned int slot = rand_r(&seed) % 64;
		size_t size = (size_t)1 << rand_r(&seed) % 19;

		if (step % 16 == 0)
			hop();
		for (size_t i = 0; i < slots[slot].size; i += 509)
			CHECK(slots[slot].bytes[i] == slot);
		slots[slot].bytes = realloc(slots[slot].bytes, size);
		slots[slot].size = size;
		CHECK(slots[slot].bytes);
		memset(slots[slot].bytes, (int)slot, size);
	}
}

NOINLINE long descend(int depth)
{
	volatile char frame[3000];

	frame[0] = 1;
	frame[sizeof(frame) - 1] = 1;
	if (!depth)
		hop();
	return (depth ? descend(depth - 1) : 0) + frame[0] + frame[sizeof(frame) - 1];
}

CASE(stack_grows_away_from_home)
{
	go_away();
	CHECK(descend(200) == 402);
}

/* The other binary's code may reach into a gap between this one's segments. */
CASE(no_mapping_lands_inside_the_binary)
{
	extern char __ehdr_start[], _end[];

	for (int n = 0; n < 600; n++) {
		char *page = map_pages(1, MAP_PRIVATE);

		CHECK(page < __ehdr_start || page >= _end);
	}
}

static int scratch_file(size_t pages)
{
	char name[] = "/tmp/caseXXXXXX";
	int fd = mkstemp(name);

	CHECK(fd >= 0 && !unlink(name) && !ftruncate(fd, (off_t)pages * PAGE));
	return fd;
}

CASE(mapped_files_are_read_where_the_thread_is)
{
	int fd = scratch_file(2);
	volatile char *private, *shared;

	CHECK(pwrite(fd, "ab", 2, PAGE) == 2);
	go_away();
	private = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	shared = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
	CHECK(private[PAGE] == 'a' && shared[PAGE] == 'a');
	private[PAGE] = 'p';
	CHECK(pwrite(fd, "c", 1, PAGE) == 1 && shared[PAGE] == 'c');
	CHECK(signal_from((char *)private + 2 * PAGE, false) == SIGBUS);
	go_home();
	CHECK(private[PAGE] == 'p' && private[PAGE + 1] == 'b' && shared[PAGE] == 'c');
}

static void count_with_children(atomic_long *counter)
{
	pid_t children[2];

	for (int i = 0; i < 2; i++) {
		children[i] = fork();
		if (children[i])
			continue;
		for (int n = 0; n < 2000; n++) {
			if (n % 100 == 0)
				hop();
			atomic_fetch_add(counter, 1);
		}
		_exit(0);
	}
	go_away();
	for (int n = 0; n < 2000; n++)
		atomic_fetch_add(counter, 1);
	CHECK(!wait_for(children[0]) && !wait_for(children[1]));
	CHECK(*counter == 6000);
}

CASE(processes_share_anonymous_memory)
{
	count_with_children(map_pages(1, MAP_SHARED));
}

CASE(processes_share_a_segment)
{
	int id = shmget(IPC_PRIVATE, PAGE, 0600);
	void *segment = shmat(id, NULL, 0);

	CHECK(segment != MAP_FAILED && !shmctl(id, IPC_RMID, NULL));
	count_with_children(segment);
	CHECK(!shmdt(segment) && signal_from(segment, false) == SIGSEGV);
}

CASE(fork_copies_what_is_away)
{
	long *words = map_pages(300, MAP_PRIVATE);
	pid_t child;

	go_away();
	fill(words, 300, 7);
	child = fork();
	verify(words, 300, 7);
	fill(words, 300, child);
	hop();
	verify(words, 300, child);
	if (!child)
		_exit(0);
	CHECK(!wait_for(child));
}

/* The argument is a file that is not on a tmpfs. */
SCENE(writable_file_mapping)
{
	int fd = open(args[0], O_RDWR);
	char *page, byte;

	go_away();
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(page != MAP_FAILED && !is_away());
	page[0] = 'w';
	migrate(!current_nid(), NULL, NULL);
	CHECK(errno == EAGAIN && !is_away());
	CHECK(read(fd, &byte, 1) == 1 && byte == 'w' && !munmap(page, PAGE));
	go_away();
	CHECK(is_away());
}

/* Fills memory away and at home, and checks it for each line of input. */
SCENE(keeps_memory)
{
	long *words = map_pages(600, MAP_PRIVATE);
	char line[16];

	fill(words, 600, 0);
	for (long round = 0; puts("ready") >= 0 && fgets(line, sizeof(line), stdin); round++) {
		verify(words, 600, round);
		if (line[0] == 'h')
			hop();
		verify(words, 600, round);
		fill(words, 600, round + 1);
		printf("%s\n", is_away() ? "away" : "home");
	}
}
