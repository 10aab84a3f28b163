// SPDX-License-Identifier: GPL-2.0
/* The ways around the comparison, each open to a plain process and shut under MVX. */

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "scenario.h"

/* The scenario prints 1 for each door that is open. */
static void expect_shut(struct __test_metadata *_metadata, const char *scenario,
			const char *in_event)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, scenario, NULL));
	EXPECT_TEXT("1", run.output);
	EXPECT_EQ(NULL, strchr(run.output, '0')) TH_LOG("plain: %s", run.output);
	EXPECT_EXIT(0, &run, run_scenario(&run, scenario, "no-leak"));
	EXPECT_TEXT("0", run.output);
	EXPECT_EQ(NULL, strchr(run.output, '1')) TH_LOG("protected: %s", run.output);
	EXPECT_TEXT(in_event, run.events);
}

static void door(bool open)
{
	printf("%d", open);
}

SCENARIO(reaches_into_memory)
{
	char from = 1, to = 0;
	struct iovec local = { &from, 1 }, remote = { &to, 1 };
	int passed = atoi(setting("MEMORY_FD"));

	door(open("/proc/self/mem", O_RDWR) >= 0);
	door(pread(passed, &to, 1, strtol(setting("ADDRESS"), NULL, 16)) == 1);
	door(process_vm_writev(getpid(), &local, 1, &remote, 1, 0) == 1);
	door(!ptrace(PTRACE_SEIZE, getppid(), 0, 0));
}

TEST(a_variant_cannot_reach_into_memory)
{
	static char byte;
	char text[32];

	snprintf(text, sizeof(text), "%d", open("/proc/self/mem", O_RDWR));
	setenv("MEMORY_FD", text, 1);
	snprintf(text, sizeof(text), "%p", &byte);
	setenv("ADDRESS", text, 1);
	expect_shut(_metadata, "reaches_into_memory", "\"ptrace\"");
}

SCENARIO(looks_for_unchecked_inputs)
{
	char parameters[120] = {};
	unsigned long context = 0;

	door(getauxval(AT_SYSINFO_EHDR));
	door(syscall(SYS_io_uring_setup, 1, parameters) >= 0);
	door(!syscall(SYS_io_setup, 1, &context));
	door(syscall(SYS_rseq, NULL, 0, 0, 0) < 0 && errno != ENOSYS);
	door(syscall(SYS_clone3, NULL, 0) < 0 && errno != ENOSYS);
	door(personality(READ_IMPLIES_EXEC) >= 0);
}

TEST(inputs_cannot_bypass_calls)
{
	expect_shut(_metadata, "looks_for_unchecked_inputs", "\"personality\"");
}

/* An open that works gets as far as reading a header. */
SCENARIO(has_the_loader_open_other_files)
{
	door(!dlopen("/dev/zero", RTLD_NOW) && strstr(dlerror(), "ELF header"));
	door(!dlopen("/proc/self/status", RTLD_NOW) && strstr(dlerror(), "ELF header"));
}

TEST(the_loader_opens_only_ordinary_files)
{
	expect_shut(_metadata, "has_the_loader_open_other_files", "");
}

SCENARIO(makes_an_unknown_call)
{
	MUST(syscall(1000) < 0 && errno == ENOSYS && syscall(-5) < 0);
}

TEST(an_unknown_call_is_reported_once)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "makes_an_unknown_call", "no-leak"));
	EXPECT_TEXT("call 1000 has no row", run.events);
	EXPECT_EQ(strchr(run.events, '\n'), strrchr(run.events, '\n'));
}

/* Only x86-64 lets a 64-bit program use another entry. */
SCENARIO(uses_the_32_bit_entry)
{
#ifdef __x86_64__
	long ret;

	__asm__ volatile("int $0x80" : "=a"(ret) : "a"(20 /* getpid */) : "memory");
	if (leads() && ret > 0)
		puts("ran");
#endif
}

SCENARIO(uses_a_vsyscall)
{
#ifdef __x86_64__
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	long (*vsyscall_time)(long *) = (void *)0xffffffffff600400;

	MUST(vsyscall_time(NULL) > 0);
#endif
}

TEST(the_32_bit_entry_is_refused)
{
	bool x86 = !strcmp(THIS_ISA, "x86-64");
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "uses_the_32_bit_entry", NULL));
	EXPECT_STREQ(x86 ? "ran\n" : "", run.output);
	EXPECT_EXIT(0, &run, run_scenario(&run, "uses_the_32_bit_entry", "no-leak"));
	EXPECT_STREQ("", run.output);
	EXPECT_EQ(x86, strstr(run.events, "32-bit") != NULL);
}

TEST(a_vsyscall_is_refused)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "uses_a_vsyscall", NULL));
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, "uses_a_vsyscall", "no-leak"));
}

static char *read_only_window(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[256];
	void *start = NULL;

	MUST(maps);
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, " r--s ") && strstr(line, "[popcorn]"))
			MUST(sscanf(line, "%p", &start) == 1);
	fclose(maps);
	return start;
}

/* A plain run has no window, and tries the same on a page of its own. */
SCENARIO(tampers_with_the_window)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *page = read_only_window() ?: mmap(NULL, 4096, PROT_READ, flags, -1, 0);

	door(!mprotect(page, 4096, PROT_READ | PROT_WRITE));
	door(read(open("/dev/zero", O_RDONLY), page, 1) == 1);
	door(mmap(page, 4096, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0) == page);
	door(mremap(page, 4096, 4096, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL) != MAP_FAILED);
	door(!munmap(page, 4096));
	madvise(page, 4096, MADV_DONTNEED);
	MUST(!access("/etc/passwd", R_OK));
}

TEST(the_window_cannot_be_changed)
{
	expect_shut(_metadata, "tampers_with_the_window", "");
}

SCENARIO(makes_memory_executable)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (leads() || getenv("IN_BOTH")) {
		MUST(!mprotect(page, 4096, PROT_READ | PROT_EXEC));
		MUST(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	}
	puts("effect");
}

TEST(new_code_needs_agreement)
{
	expect_divergence(_metadata, "makes_memory_executable", "\"mprotect\"");
	setenv("IN_BOTH", "", 1);
	expect_same_as_plain(_metadata, "makes_memory_executable");
}

SCENARIO(waits_for_input)
{
	char byte;

	puts("ready");
	MUST(!read(STDIN_FILENO, &byte, 1));
}

static bool can_trace(pid_t pid, uid_t user)
{
	int status;

	if (!fork()) {
		become(user);
		_exit(!ptrace(PTRACE_SEIZE, pid, 0, 0) + (open(proc_path(pid, "mem"), O_RDWR) >= 0));
	}
	wait(&status);
	MUST(WEXITSTATUS(status) != 1);
	return WEXITSTATUS(status);
}

TEST(tracing_a_variant_needs_an_administrator)
{
	struct run run;

	run_start(&run, (struct launch){ "waits_for_input", NULL, .as_nobody = true });
	ASSERT_TRUE(run_read(&run, "ready"));
	EXPECT_TRUE(can_trace(run.pid, NOBODY));
	run_finish(&run);

	run_start(&run, (struct launch){ "waits_for_input", "no-leak", .as_nobody = true });
	ASSERT_TRUE(run_read(&run, "ready"));
	EXPECT_FALSE(can_trace(run.pid, NOBODY));
	EXPECT_TRUE(can_trace(run.pid, 0));
	EXPECT_EXIT(0, &run, run_finish(&run));
}

TEST(a_tracer_cannot_come_first)
{
	int status, go[2];
	pid_t pid;

	become(NOBODY);
	ASSERT_EQ(0, pipe(go));
	pid = fork();
	if (!pid) {
		MUST(read(go[0], &status, 1) == 1 && !write_file("/proc/self/popcorn/mode", "mvx"));
		execlp("true", "true", NULL);
		_exit(errno);
	}
	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, pid, 0, 0));
	ASSERT_EQ(1, write(go[1], "x", 1));
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(EREMOTEIO, WEXITSTATUS(status));
}

SCENARIO(reads_a_byte)
{
	char byte;

	puts("ready");
	MUST(read(STDIN_FILENO, &byte, 1) == 1 && getppid());
}

static void wait_until_it_reads(pid_t pid)
{
	while (!strstr(read_file(proc_path(pid, "wchan")), "pipe_read"))
		usleep(1000);
}

/* strace takes the first stop for an entry, and then counts. */
TEST(a_tracer_that_attaches_in_a_call_sees_an_entry_first)
{
	for (int protect = 0; protect < 2; protect++) {
		struct __ptrace_syscall_info info = {};
		struct run run;

		run_start(&run, (struct launch){ "reads_a_byte", .policy = protect ? "no-leak" : NULL });
		ASSERT_TRUE(run_read(&run, "ready"));
		wait_until_it_reads(run.pid);
		ASSERT_EQ(0, ptrace(PTRACE_SEIZE, run.pid, 0, PTRACE_O_TRACESYSGOOD));
		ASSERT_EQ(0, ptrace(PTRACE_INTERRUPT, run.pid, 0, 0));
		ASSERT_EQ(run.pid, waitpid(run.pid, NULL, 0));
		ASSERT_EQ(1, write(run.input_fd, "!", 1));
		for (int stop = 0; stop < 3; stop++) {
			ASSERT_EQ(0, ptrace(PTRACE_SYSCALL, run.pid, 0, 0));
			ASSERT_EQ(run.pid, waitpid(run.pid, NULL, 0));
			ASSERT_LT(0, ptrace(PTRACE_GET_SYSCALL_INFO, run.pid, sizeof(info), &info));
			EXPECT_EQ(stop % 2 ? PTRACE_SYSCALL_INFO_EXIT : PTRACE_SYSCALL_INFO_ENTRY, info.op);
		}
		ASSERT_EQ(0, ptrace(PTRACE_DETACH, run.pid, 0, 0));
		EXPECT_EXIT(0, &run, run_finish(&run));
	}
}

TEST_HARNESS_MAIN
