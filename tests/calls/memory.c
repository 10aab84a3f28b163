// SPDX-License-Identifier: GPL-2.0
/* The address space. */
#include <linux/membarrier.h>

#include "check.h"
#include "kselftest_harness.h"

CASE(mapping)
{
	char *memory = pages(1), *heap = sbrk(PAGE);

	TRUE(sbrk(0) == heap + PAGE);
	memory[0] = 7;
	memory = mremap(memory, PAGE, 64 * PAGE, MREMAP_MAYMOVE);
	TRUE(memory != MAP_FAILED && memory[0] == 7 && !memory[63 * PAGE]);
	OK(mprotect(memory, PAGE, PROT_NONE));
	FAILS(EFAULT, access(memory, F_OK));
	OK(mprotect(memory, PAGE, PROT_READ | PROT_EXEC));
	OK(msync(memory, PAGE, MS_SYNC));
	OK(munmap(memory, PAGE));
	FAILS(ENOMEM, msync(memory, PAGE, MS_SYNC));
	OK(syscall(NR_MSEAL, memory + PAGE, PAGE, 0L));
	FAILS(EPERM, munmap(memory + PAGE, PAGE));

	memory = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file_with("file", "mapped"), 0);
	TRUE(memory != MAP_FAILED);
	SAME("mapped\0", memory);
}

CASE(residency)
{
	unsigned char resident[4] = { 9, 9, 9, 9 };
	char *memory = pages(3);

	OK(mlock(memory, 1));
	OK(mlock2(memory + PAGE, PAGE, MLOCK_ONFAULT));
	OK(mincore(memory, 2 * PAGE + 1, resident));
	SAME("\1\0\0\11", resident);
	OK(munlock(memory, 2 * PAGE));
	OK(mlockall(MCL_CURRENT | MCL_ONFAULT));
	OK(munlockall());
	FAILS(EINVAL, mlockall(0));
	TRUE(syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0) & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
	FAILS(EPERM, syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0));
}

static char *advised;

static void look_after_fork(void)
{
	TRUE(!advised[0] && advised[PAGE] == 1);
	FAILS(ENOMEM, msync(advised + 2 * PAGE, PAGE, MS_ASYNC));
}

CASE(advice)
{
	static const int hints[] = {
		MADV_RANDOM, MADV_SEQUENTIAL, MADV_NORMAL, MADV_WILLNEED, MADV_COLD, MADV_DONTDUMP,
		MADV_DODUMP, MADV_POPULATE_READ, MADV_POPULATE_WRITE, MADV_DONTNEED_LOCKED,
	};

	advised = pages(3);
	for (size_t i = 0; i < COUNT(hints); i++)
		OK(madvise(advised, 3 * PAGE, hints[i]));
	OK(madvise(advised, PAGE, MADV_HUGEPAGE));
	OK(madvise(advised, PAGE, MADV_NOHUGEPAGE));

	memset(advised, 1, 3 * PAGE);
	OK(madvise(advised, 2 * PAGE, MADV_WIPEONFORK));
	OK(madvise(advised + PAGE, PAGE, MADV_KEEPONFORK));
	OK(madvise(advised + 2 * PAGE, PAGE, MADV_DONTFORK));
	in_child(look_after_fork);
	OK(madvise(advised, PAGE, MADV_DONTNEED));
	EQ(0, advised[0]);
}

CASE(calls_work_after_the_window_is_discarded)
{
	int mode = OK(open("/proc/self/popcorn/mode", O_RDONLY)), fd = file_with("file", "one");
	char line[512], *next;
	uintptr_t start, end;
	int windows = 0;
	FILE *maps;

	/* Each half of a window is mapped when a call first needs it. */
	TRUE(holds(fd, "one"));
	maps = fopen("/proc/self/maps", "r");
	TRUE(maps);
	while (fgets(line, sizeof(line), maps)) {
		if (!strstr(line, "[popcorn]"))
			continue;
		start = strtoul(line, &next, 16);
		end = strtoul(next + 1, NULL, 16);
		OK(madvise((void *)start, end - start, MADV_DONTNEED));
		windows++;
	}
	OK(fclose(maps));
	EQ(3, pwrite(fd, "two", 3, 0));
	TRUE(holds(fd, "two"));
	EQ(holds(mode, "off\n") ? 0 : 2, windows);
}

TEST_HARNESS_MAIN
