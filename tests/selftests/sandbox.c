// SPDX-License-Identifier: GPL-2.0
/* A program's own seccomp filters and Landlock rules confine it as they do unprotected. */

#include <dlfcn.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/utsname.h>
#include <ucontext.h>

#include "as_on_linux.h"

#ifdef __aarch64__
#define THIS_ARCH AUDIT_ARCH_AARCH64
#define RESULT_IN(context) ((context)->uc_mcontext.regs[0])
#else
#define THIS_ARCH AUDIT_ARCH_X86_64
#define RESULT_IN(context) ((context)->uc_mcontext.gregs[REG_RAX])
#endif

/* From the kernel's headers, which do not mix with libc's. */
#define SI_CODE_SECCOMP 1

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define UNLESS(value, skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skip)
#define VERDICT(action) BPF_STMT(BPF_RET | BPF_K, action)
#define REFUSE(error) (SECCOMP_RET_ERRNO | (error))

static long install(struct sock_filter *code, size_t len, int flags)
{
	struct sock_fprog program = { len, code };

	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

static long try_filter(int call, uint32_t action, int flags)
{
	struct sock_filter code[] = {
		LOAD(arch),
		UNLESS(THIS_ARCH, 4),
		LOAD(nr),
		UNLESS(call, 1),
		VERDICT(action),
		VERDICT(SECCOMP_RET_ALLOW),
		VERDICT(SECCOMP_RET_KILL_PROCESS),
	};

	return install(code, COUNT(code), flags);
}

static void filter(int call, uint32_t action)
{
	EQ(0, try_filter(call, action, 0));
}

/* It looks at the lower half of the argument. */
static void filter_argument(int call, int index, uint32_t value, uint32_t action)
{
	struct sock_filter code[] = {
		LOAD(nr),
		UNLESS(call, 3),
		LOAD(args[index]),
		UNLESS(value, 1),
		VERDICT(action),
		VERDICT(SECCOMP_RET_ALLOW),
	};

	OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ COUNT(code), code }));
}

static long ask_uname(void)
{
	struct utsname names;

	return uname(&names);
}

static void call_uname(void)
{
	ask_uname();
}

AS_ON_LINUX(a_filter_refuses_calls_of_each_class)
{
	char *page = pages(1);

	enter_disk("tmpfs", NULL);
	EQ(0, prctl(PR_GET_SECCOMP));
	filter(SYS_uname, REFUSE(EDOM));
	EQ(SECCOMP_MODE_FILTER, prctl(PR_GET_SECCOMP));
	TRUE(strstr(read_file("/proc/self/status"), "Seccomp:\t2\nSeccomp_filters:\t1\n"));
	FAILS(EDOM, ask_uname());

	filter(SYS_mkdirat, REFUSE(EROFS));
	FAILS(EROFS, mkdirat(AT_FDCWD, "made", 0700));
	filter(SYS_symlinkat, REFUSE(0));
	OK(symlinkat("target", AT_FDCWD, "made"));
	FAILS(ENOENT, faccessat(AT_FDCWD, "made", F_OK, AT_SYMLINK_NOFOLLOW));

	filter(SYS_clone, REFUSE(EAGAIN));
	FAILS(EAGAIN, fork());
	filter(SYS_execve, REFUSE(EACCES));
	FAILS(EACCES, execl("/bin/false", "false", NULL));

	/* Each variant would run these itself. */
	*page = 1;
	filter(SYS_munmap, REFUSE(EBUSY));
	FAILS(EBUSY, munmap(page, PAGE));
	filter(SYS_madvise, REFUSE(0));
	OK(madvise(page, PAGE, MADV_DONTNEED));
	EQ(1, *page);
	filter(SYS_getpid, REFUSE(ESRCH));
	FAILS(ESRCH, syscall(SYS_getpid));
	filter(SYS_rt_sigaction, REFUSE(EPERM));
	FAILS(EPERM, signal(SIGUSR1, SIG_IGN));
	filter(SYS_clock_gettime, REFUSE(EPERM));
	FAILS(EPERM, syscall(SYS_clock_gettime, CLOCK_MONOTONIC_COARSE, page));
}

AS_ON_LINUX(a_filter_sees_the_programs_own_arguments)
{
	static char secret[] = "secret", public[] = "public";
	int log = nameless_file(O_APPEND);
	char *page = pages(1);

	post(log);
	filter_argument(SYS_write, 1, (uintptr_t)secret, REFUSE(EPERM));
	FAILS(EPERM, write(log, secret, 6));
	EQ(6, write(log, public, 6));
	filter_argument(SYS_write, 2, MIB, REFUSE(EFBIG));
	FAILS(EFBIG, write(log, pages(MIB / PAGE), MIB));
	TRUE(holds(log, "!public"));

	filter_argument(SYS_mprotect, 2, PROT_READ | PROT_EXEC, REFUSE(EACCES));
	filter_argument(SYS_mmap, 1, 3 * PAGE, REFUSE(ENOMEM));
	FAILS(EACCES, mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	*page = 1;
	FAILS(ENOMEM, mmap(NULL, 3 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	FAILS(ENOMEM, mmap(NULL, 3 * PAGE, PROT_READ, MAP_PRIVATE, log, 0));
}

/* The filter names the call as the ISA spells it, which is not how it is compared. */
AS_ON_LINUX(a_filter_sees_older_spellings)
{
#ifdef SYS_dup2
	filter(SYS_dup3, SECCOMP_RET_KILL_PROCESS);
	EQ(20, dup2(0, 20));
	filter(SYS_mkdir, REFUSE(EDOM));
#else
	filter(SYS_uname, SECCOMP_RET_KILL_PROCESS);
	EQ(20, dup2(0, 20));
	filter(SYS_mkdirat, REFUSE(EDOM));
#endif
	FAILS(EDOM, mkdir("/tmp", 0700));
}

AS_ON_LINUX(only_the_leaders_filter_counts)
{
	struct sock_filter allow = VERDICT(SECCOMP_RET_ALLOW);

	EQ(0, leads() ? install(&allow, 1, 0) : try_filter(SYS_uname, REFUSE(EPERM), 0));
	OK(ask_uname());
	EQ(0, leads() ? try_filter(SYS_uname, REFUSE(EDOM), 0) : install(&allow, 1, 0));
	FAILS(EDOM, ask_uname());
}

AS_ON_LINUX(filters_stack_and_are_checked)
{
	struct sock_filter no_verdict = LOAD(nr);
	uint32_t action = SECCOMP_RET_KILL_PROCESS;

	OK(syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action));
	action = 0x12340000;
	FAILS(EOPNOTSUPP, syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action));
	FAILS(EINVAL, install(&no_verdict, 1, 0));
	FAILS(EINVAL, try_filter(SYS_uname, REFUSE(EPERM), 1 << 20));
	/* This is how libraries probe for support. */
	FAILS(EFAULT, syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL));
	FAILS(EFAULT, prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL));
	FAILS(EINVAL, syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL));

	become(NOBODY);
	FAILS(EACCES, try_filter(SYS_uname, REFUSE(EPERM), 0));
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	filter(SYS_uname, SECCOMP_RET_LOG);
	OK(ask_uname());
	filter(SYS_uname, SECCOMP_RET_TRACE);
	FAILS(ENOSYS, ask_uname());
	filter(SYS_uname, REFUSE(EDOM));
	filter(SYS_uname, SECCOMP_RET_ALLOW);
	FAILS(EDOM, ask_uname());
	filter(SYS_uname, REFUSE(ERANGE));
	FAILS(ERANGE, ask_uname());
	FAILS(EINVAL, prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
}

static siginfo_t trapped;

static void emulate(int number, siginfo_t *info, void *context)
{
	trapped = *info;
	post(STDOUT_FILENO);
	RESULT_IN((ucontext_t *)context) = 77;
}

static void expect_trap(int call, int data)
{
	memset(&trapped, 0, sizeof(trapped));
	EQ(77, syscall(call, 0L, 0L, 0L));
	EQ(SI_CODE_SECCOMP, trapped.si_code);
	EQ(data, trapped.si_errno);
	TRUE(trapped.si_syscall == call && trapped.si_arch == THIS_ARCH);
	TRUE((uintptr_t)trapped.si_call_addr - (uintptr_t)syscall < 256);
}

static void catch_traps(void)
{
	struct sigaction action = { .sa_sigaction = emulate, .sa_flags = SA_SIGINFO };

	OK(sigaction(SIGSYS, &action, NULL));
}

static void block_the_trap(void)
{
	block(SIGSYS);
	call_uname();
}

AS_ON_LINUX(a_trap_reaches_its_handler)
{
	filter(SYS_uname, SECCOMP_RET_TRAP | 5);
	EQ(128 + SIGSYS, fate_of(call_uname));
	catch_traps();
	expect_trap(SYS_uname, 5);
	filter(SYS_sigaltstack, SECCOMP_RET_TRAP | 6);
	expect_trap(SYS_sigaltstack, 6);
	EQ(128 + SIGSYS, fate_of(block_the_trap));
}

static int witness;

static void *be_killed(void *unused)
{
	post(witness);
	let_the_follower_lag();
	post(witness);
	call_uname();
	post(witness);
	return NULL;
}

static void lose_a_thread(void)
{
	join(start_thread(be_killed, NULL));
	_exit(7);
}

static void free_a_page(void)
{
	filter(SYS_munmap, SECCOMP_RET_KILL_PROCESS);
	munmap(pages(1), PAGE);
}

AS_ON_LINUX(a_filter_kills)
{
	witness = nameless_file(O_APPEND);
	catch_traps();
	filter(SYS_uname, SECCOMP_RET_KILL_THREAD);
	EQ(128 + SIGSYS, fate_of(call_uname));
	EQ(7, fate_of(lose_a_thread));
	TRUE(holds(witness, "!!"));
	filter(SYS_uname, SECCOMP_RET_KILL_PROCESS);
	EQ(128 + SIGSYS, fate_of(lose_a_thread));
	TRUE(holds(witness, "!!!!"));
	EQ(128 + SIGSYS, fate_of(free_a_page));
}

static void keep_to_strict_mode(void)
{
	OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
	post(witness);
	EQ(0, read(witness, &trapped, 1));
	syscall(SYS_exit, 7);
}

static void break_strict_mode(void)
{
	OK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL));
	post(witness);
	syscall(SYS_getpid);
	post(witness);
}

AS_ON_LINUX(strict_mode_leaves_four_calls)
{
	witness = nameless_file(0);
	EQ(7, fate_of(keep_to_strict_mode));
	EQ(128 + SIGKILL, fate_of(break_strict_mode));
	TRUE(holds(witness, "!!"));
}

/* As in sshd's unprivileged child. Protection must add no call that the filter can see. */
AS_ON_LINUX(a_short_list_of_allowed_calls_is_enough)
{
	static const int allowed[] = {
		SYS_read, SYS_write, SYS_mmap, SYS_exit_group, SYS_rt_sigreturn, SYS_kill,
	};
	struct sock_filter code[2 * COUNT(allowed) + 2] = { LOAD(nr) }, *next = code + 1;
	int fd = nameless_file(0), pid = getpid();
	char *data = pages(MIB / PAGE), *view;

	for (size_t i = 0; i < COUNT(allowed); i++) {
		*next++ = (struct sock_filter)UNLESS(allowed[i], 1);
		*next++ = (struct sock_filter)VERDICT(SECCOMP_RET_ALLOW);
	}
	*next = (struct sock_filter)VERDICT(SECCOMP_RET_KILL_PROCESS);
	catch_signal(SIGUSR1);
	EQ(0, install(code, COUNT(code), 0));

	fill_pattern(data, MIB);
	EQ(MIB, write(fd, data, MIB));
	view = mmap(NULL, MIB, PROT_READ, MAP_SHARED, fd, 0);
	TRUE(view != MAP_FAILED && !memcmp(view, data, MIB));
	EQ(0, read(fd, data, MIB));
	OK(kill(pid, SIGUSR1));
	EQ(1, *caught());
}

static int to_thread[2], from_thread[2];

static void *obey(void *unused)
{
	await(to_thread[0]);
	OK(ask_uname());
	post(from_thread[1]);
	await(to_thread[0]);
	FAILS(EDOM, ask_uname());
	FAILS(EBUSY, sigaltstack(NULL, NULL));

	filter(SYS_getcwd, REFUSE(EPERM));
	EQ(sizeof(pid_t), write(from_thread[1], &(pid_t){ gettid() }, sizeof(pid_t)));
	await(to_thread[0]);
	return NULL;
}

AS_ON_LINUX(a_filter_spreads_to_threads_when_asked)
{
	pthread_t thread;
	pid_t tid;

	OK(pipe(to_thread));
	OK(pipe(from_thread));
	thread = start_thread(obey, NULL);
	filter(SYS_uname, REFUSE(EDOM));
	post(to_thread[1]);
	await(from_thread[0]);
	EQ(0, try_filter(SYS_sigaltstack, REFUSE(EBUSY), SECCOMP_FILTER_FLAG_TSYNC));
	post(to_thread[1]);

	/* A thread that has gone its own way is named. */
	EQ(sizeof(tid), read(from_thread[0], &tid, sizeof(tid)));
	EQ(tid, try_filter(SYS_getcwd, REFUSE(EDOM), SECCOMP_FILTER_FLAG_TSYNC));
	post(to_thread[1]);
	join(thread);
}

static void confine_by_filters(void)
{
	filter(SYS_getpriority, REFUSE(EDOM));
	filter(SYS_sigaltstack, REFUSE(EBUSY));
	filter(SYS_getcpu, SECCOMP_RET_TRAP | 9);
	filter(SYS_times, SECCOMP_RET_KILL_PROCESS);
}

static void call_times(void)
{
	syscall(SYS_times, NULL);
}

SCENARIO(is_filtered)
{
	EQ(SECCOMP_MODE_FILTER, prctl(PR_GET_SECCOMP));
	FAILS(EDOM, syscall(SYS_getpriority, 0, 0));
	FAILS(EBUSY, sigaltstack(NULL, NULL));
	catch_traps();
	expect_trap(SYS_getcpu, 9);
	EQ(128 + SIGSYS, fate_of(call_times));
}

AS_ON_LINUX(filters_last_through_fork_and_exec)
{
	confine_by_filters();
	in_child(is_filtered);
	exec_scenario("is_filtered");
}

TEST(filters_from_before_protection_hold)
{
	confine_by_filters();
	for (size_t way = 0; way < COUNT(ways); way++)
		expect_pass(_metadata, "is_filtered", ways[way]);
}

#define READING (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE)
#define WRITING (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG)

static int new_ruleset(uint64_t on_files)
{
	return OK(syscall(SYS_landlock_create_ruleset, &on_files, sizeof(on_files), 0));
}

static long allow(int ruleset, const char *path, uint64_t access)
{
	struct landlock_path_beneath_attr rule = { access, OK(open(path, O_PATH | O_CLOEXEC)) };

	return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static void enforce(int ruleset)
{
	OK(syscall(SYS_landlock_restrict_self, ruleset, 0));
	OK(close(ruleset));
}

static void confine_by_landlock(void)
{
	static const char *const system[] = { "/usr", "/lib", "/etc", "/proc/self/exe" };
	int ruleset = new_ruleset(READING | WRITING);

	enter_disk("tmpfs", NULL);
	TRUE(!mkdir("open", 0700) && !mkdir("shut", 0700) && !mkdir("shown", 0700));
	EQ(0, write_file("shut/file", "#!/bin/sh\n"));
	EQ(0, write_file("shown/file", "shown"));
	for (size_t i = 0; i < COUNT(system); i++)
		OK(allow(ruleset, system[i], READING));
	OK(allow(ruleset, "/proc", READING | WRITING));
	OK(allow(ruleset, "/dev", READING));
	OK(allow(ruleset, "open", READING | WRITING));
	OK(allow(ruleset, "shown", READING));
	FAILS(EINVAL, allow(ruleset, "shut", LANDLOCK_ACCESS_FS_MAKE_DIR));
	enforce(ruleset);
}

SCENARIO(is_landlocked)
{
	FAILS(EACCES, open("shut/file", O_RDONLY));
	FAILS(EACCES, open("shut/new", O_WRONLY | O_CREAT, 0600));
	FAILS(ENOENT, access("shut/new", F_OK));
	FAILS(EACCES, execl("shut/file", "file", NULL));
	TRUE(holds(OK(open("shown/file", O_RDONLY)), "shown"));
	FAILS(EACCES, open("shown/file", O_WRONLY));
	TRUE(holds(file_with("open/file", "written"), "written"));
}

AS_ON_LINUX(landlock_lasts_through_fork_and_exec)
{
	TRUE(syscall(SYS_landlock_create_ruleset, NULL, 0L, LANDLOCK_CREATE_RULESET_VERSION) >= 4);
	confine_by_landlock();
	is_landlocked();
	in_child(is_landlocked);
	TRUE(dlopen("libm.so.6", RTLD_NOW));
	exec_scenario("is_landlocked");
}

TEST(landlock_from_before_protection_holds)
{
	confine_by_landlock();
	for (size_t way = 0; way < COUNT(ways); way++)
		expect_pass(_metadata, "is_landlocked", ways[way]);
}

/* The follower's loader opens files on its own node, where the rules are not. */
AS_ON_LINUX(landlock_keeps_libraries_out)
{
	int before = OK(open("/etc/passwd", O_RDONLY));

	enforce(new_ruleset(READING));
	TRUE(!dlopen("libm.so.6", RTLD_NOW));
	FAILS(EACCES, open("/proc/self/maps", O_RDONLY));
	FAILS(EACCES, execl("/bin/false", "false", NULL));
	await(before);
	SAME("root", mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, before, 0));
}

/* These came with Linux 6.7, after Debian 12's headers. */
enum { BIND_TCP = 1, CONNECT_TCP = 2, RULE_NET_PORT = 2 };

AS_ON_LINUX(landlock_guards_ports)
{
	uint64_t handled[] = { 0, BIND_TCP | CONNECT_TCP }, rule[] = { BIND_TCP, 80 };
	int ruleset = OK(syscall(SYS_landlock_create_ruleset, handled, sizeof(handled), 0)), fd;
	struct sockaddr_in allowed = loopback(80), other = loopback(81);

	private_network();
	OK(syscall(SYS_landlock_add_rule, ruleset, RULE_NET_PORT, rule, 0));
	enforce(ruleset);
	OK(listen(bound(SOCK_STREAM, 80), 1));
	fd = OK(socket(AF_INET, SOCK_STREAM, 0));
	FAILS(EACCES, bind(fd, &other, sizeof(other)));
	FAILS(EACCES, connect(fd, &allowed, sizeof(allowed)));
}

AS_ON_LINUX(a_filter_stops_one_of_two_local_calls)
{
	struct sigaction ignore = { .sa_handler = SIG_IGN };

	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	filter_argument(SYS_rt_sigaction, 0, SIGUSR1, REFUSE(EDOM));
	OK(sigaction(SIGINT, &ignore, NULL));
	FAILS(EDOM, sigaction(SIGUSR1, &ignore, NULL));
}

TEST_HARNESS_MAIN
