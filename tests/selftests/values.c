// SPDX-License-Identifier: GPL-2.0
/* What a program hands to the kernel, or is handed by it, has the value that Linux gives. */

#include <libgen.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "as_on_linux.h"

#define WIDE 0xfedcba9876543210
#define SHARED_EPOLL 50
#define COOKIES 7

/* Numbers, which both variants have alike, and pointers, which they do not. */
static uint64_t cookie(int which)
{
	static char *heap;

	if (!heap)
		heap = malloc(1);
	return (uint64_t[COOKIES]){
		0, 7, WIDE, UINT64_MAX, 0x7f0012345678, (uintptr_t)&heap, (uintptr_t)heap,
	}[which % COOKIES];
}

static int control(int epoll, int operation, int fd, uint64_t data)
{
	return epoll_ctl(epoll, operation, fd, &(struct epoll_event){ EPOLLIN, { .u64 = data } });
}

/* Registers a new descriptor that is always ready. */
static int watch_new(int epoll, uint64_t data)
{
	int fd = OK(eventfd(1, 0));

	OK(control(epoll, EPOLL_CTL_ADD, fd, data));
	return fd;
}

static void expect_data(int epoll, uint64_t data)
{
	struct epoll_event events[2];

	EQ(1, epoll_wait(epoll, events, 2, 0));
	TRUE(events[0].data.u64 == data);
}

static void expect_all_cookies(int epoll)
{
	struct epoll_event events[COOKIES + 1];

	EQ(COOKIES, epoll_wait(epoll, events, COUNT(events), 0));
	for (int i = 0; i < COOKIES; i++)
		TRUE(events[i].data.u64 == cookie(i));
}

AS_ON_LINUX(epoll_data_survives_dup)
{
	for (int i = 0; i < COOKIES; i++) {
		int epoll = OK(epoll_create1(0)), fd = watch_new(epoll, cookie(i));
		int twin = OK(dup(epoll));

		expect_data(twin, cookie(i));
		FAILS(EEXIST, control(twin, EPOLL_CTL_ADD, fd, 99));
		expect_data(epoll, cookie(i));
		OK(control(twin, EPOLL_CTL_MOD, fd, cookie(i + 1)));
		expect_data(epoll, cookie(i + 1));

		/* Another set takes the first one's number, and watches the same descriptor. */
		OK(close(epoll));
		EQ(epoll, epoll_create1(0));
		OK(control(epoll, EPOLL_CTL_ADD, fd, cookie(i + 2)));
		expect_data(twin, cookie(i + 1));
		expect_data(epoll, cookie(i + 2));
		OK(control(epoll, EPOLL_CTL_DEL, fd, 0));
		expect_data(twin, cookie(i + 1));
	}
}

/* A registration lasts as long as its open file, whatever becomes of the number. */
AS_ON_LINUX(epoll_data_survives_close)
{
	int epoll = OK(epoll_create1(0)), kept[COOKIES], fd;

	for (int i = 0; i < COOKIES; i++) {
		fd = watch_new(epoll, cookie(i));
		kept[i] = OK(fcntl(fd, F_DUPFD, 100));
		OK(close(fd));
	}
	expect_all_cookies(epoll);
	FAILS(EBADF, control(epoll, EPOLL_CTL_DEL, fd, 0));
	FAILS(ENOENT, control(epoll, EPOLL_CTL_MOD, kept[0], 99));
	expect_all_cookies(epoll);
	for (int i = 1; i < COOKIES; i++)
		OK(close(kept[i]));
	expect_data(epoll, cookie(0));
	EQ(fd, dup2(kept[0], fd));
	OK(control(epoll, EPOLL_CTL_MOD, fd, cookie(5)));
	expect_data(epoll, cookie(5));
}

static int ready_fds[COOKIES];

static void register_all(void)
{
	for (int i = 0; i < COOKIES; i++)
		OK(control(SHARED_EPOLL, EPOLL_CTL_ADD, ready_fds[i], cookie(i)));
}

static void look_and_change(void)
{
	expect_all_cookies(SHARED_EPOLL);
	for (int i = 1; i < COOKIES; i++)
		OK(control(SHARED_EPOLL, EPOLL_CTL_DEL, ready_fds[i], 0));
	OK(control(SHARED_EPOLL, EPOLL_CTL_MOD, ready_fds[0], cookie(6)));
}

static void make_shared_epoll(void)
{
	OK(dup2(OK(epoll_create1(0)), SHARED_EPOLL));
}

AS_ON_LINUX(epoll_data_crosses_fork)
{
	cookie(0);
	make_shared_epoll();
	for (int i = 0; i < COOKIES; i++)
		ready_fds[i] = OK(eventfd(1, 0));
	in_child(register_all);
	expect_all_cookies(SHARED_EPOLL);
	in_child(look_and_change);
	expect_data(SHARED_EPOLL, cookie(6));
}

/* The set is made after the fork, and its maker has gone when it arrives. */
AS_ON_LINUX(epoll_data_travels_with_its_descriptor)
{
	int pair[2], epoll;
	pid_t child;
	char byte;

	cookie(0);
	for (int i = 0; i < COOKIES; i++)
		ready_fds[i] = OK(eventfd(1, 0));
	OK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	child = OK(fork());
	if (!child) {
		make_shared_epoll();
		register_all();
		send_with_descriptor(pair[1], "!", 1, SHARED_EPOLL);
		_exit(0);
	}
	EQ(0, exit_code(child));
	epoll = receive_with_descriptor(pair[0], &byte, 1);
	expect_all_cookies(epoll);
}

SCENARIO(inherits_an_epoll_set)
{
	expect_data(SHARED_EPOLL, WIDE);
}

AS_ON_LINUX(epoll_data_crosses_exec)
{
	make_shared_epoll();
	watch_new(SHARED_EPOLL, WIDE);
	exec_scenario("inherits_an_epoll_set");
}

TEST(epoll_data_comes_from_before_protection)
{
	make_shared_epoll();
	watch_new(SHARED_EPOLL, WIDE);
	for (size_t way = 0; way < COUNT(ways); way++)
		expect_pass(_metadata, "inherits_an_epoll_set", ways[way]);
}

SCENARIO(knows_its_path)
{
	const char *path = (const char *)getauxval(AT_EXECFN);

	printf("%s\n", path);
	EQ(0, strcmp(path, setting("STARTED_AS")));
}

static char own_path[PATH_MAX];

static void start_as(const char *path)
{
	setenv(SCENARIO_VARIABLE, "knows_its_path", 1);
	setenv("STARTED_AS", path, 1);
}

static void start_by_full_path(void)
{
	start_as(own_path);
	OK(execl(own_path, "another name", NULL));
}

static void start_by_relative_path(void)
{
	char relative[PATH_MAX];

	snprintf(relative, sizeof(relative), ".//%s", strrchr(own_path, '/') + 1);
	OK(chdir(dirname(own_path)));
	start_as(relative);
	OK(execl(relative, "another name", NULL));
}

static void start_by_descriptor(void)
{
	OK(dup2(OK(open(own_path, O_RDONLY)), 40));
	start_as("/dev/fd/40");
	OK(fexecve(40, (char *[]){ "another name", NULL }, environ));
}

AS_ON_LINUX(execfn_is_the_path_that_was_given)
{
	OK(readlink("/proc/self/exe", own_path, sizeof(own_path) - 1));
	in_child(start_by_full_path);
	in_child(start_by_relative_path);
	in_child(start_by_descriptor);
}

static bool is_locked(char *page)
{
	int result;

	*page = 1;
	result = madvise(page, PAGE, MADV_DONTNEED);
	TRUE(result ? errno == EINVAL && *page : !*page);
	return result;
}

static char *old_page;

static void find_nothing_locked(void)
{
	TRUE(!is_locked(old_page) && !is_locked(pages(1)));
}

AS_ON_LINUX(locked_pages_are_not_discarded)
{
	char *three = pages(3), *large;

	OK(mlock(three + PAGE + 1, 1));
	TRUE(!is_locked(three) && is_locked(three + PAGE) && !is_locked(three + 2 * PAGE));
	OK(madvise(three + PAGE, PAGE, MADV_DONTNEED_LOCKED));
	EQ(0, three[PAGE]);
	OK(munlock(three, 3 * PAGE));
	OK(mlock2(three, PAGE, MLOCK_ONFAULT));
	TRUE(is_locked(three) && !is_locked(three + PAGE));

	old_page = pages(1);
	OK(mlockall(MCL_FUTURE | MCL_ONFAULT));
	TRUE(!is_locked(old_page) && is_locked(pages(1)));
	/* More than a user without privileges may lock, and the follower is one. */
	large = pages(32 * MIB / PAGE);
	TRUE(is_locked(large));
	OK(mlockall(MCL_CURRENT));
	TRUE(is_locked(old_page) && !is_locked(pages(1)));
	OK(munmap(large, 32 * MIB));
	OK(mlockall(MCL_CURRENT | MCL_FUTURE));
	in_child(find_nothing_locked);
	OK(munlockall());
	find_nothing_locked();
}

enum { BY_HANDLER, BY_WAITING, BY_SIGNALFD, WAYS_TO_TAKE };

static siginfo_t handled;

static void keep_info(int number, siginfo_t *info, void *context)
{
	handled = *info;
}

/* Takes SIGRTMIN, which is blocked, and returns its value. */
static uint64_t take_value(int way, int code)
{
	struct sigaction action = { .sa_sigaction = keep_info, .sa_flags = SA_SIGINFO };
	sigset_t set = only(SIGRTMIN);
	struct signalfd_siginfo record;
	int fd;

	if (way == BY_SIGNALFD) {
		fd = OK(signalfd(-1, &set, 0));
		EQ(sizeof(record), read(fd, &record, sizeof(record)));
		OK(close(fd));
		EQ(code, record.ssi_code);
		TRUE(record.ssi_int == (int32_t)record.ssi_ptr);
		return record.ssi_ptr;
	}
	if (way == BY_WAITING) {
		EQ(SIGRTMIN, sigwaitinfo(&set, &handled));
	} else {
		OK(sigaction(SIGRTMIN, &action, NULL));
		sigemptyset(&set);
		FAILS(EINTR, sigsuspend(&set));
	}
	EQ(code, handled.si_code);
	return (uintptr_t)handled.si_ptr;
}

static union sigval value_of(int which)
{
	return (union sigval){ .sival_ptr = (void *)cookie(which) };
}

static void take_all_cookies(void)
{
	for (int i = 0; i < WAYS_TO_TAKE * COOKIES; i++)
		TRUE(take_value(i / COOKIES, SI_QUEUE) == cookie(i));
}

static void queue_all_cookies(pid_t pid)
{
	for (int i = 0; i < WAYS_TO_TAKE * COOKIES; i++)
		OK(sigqueue(pid, SIGRTMIN, value_of(i)));
}

static void *take_in_a_thread(void *unused)
{
	take_all_cookies();
	return NULL;
}

static void queue_for_the_parent(void)
{
	queue_all_cookies(getppid());
}

AS_ON_LINUX(queued_signals_carry_their_values)
{
	pthread_t thread;

	block(SIGRTMIN);
	queue_all_cookies(getpid());
	take_all_cookies();
	in_child(queue_for_the_parent);
	take_all_cookies();

	thread = start_thread(take_in_a_thread, NULL);
	for (int i = 0; i < WAYS_TO_TAKE * COOKIES; i++)
		EQ(0, pthread_sigqueue(thread, SIGRTMIN, value_of(i)));
	join(thread);
}

/* A program that sets only sival_int leaves what was on its stack in the other half. */
AS_ON_LINUX(a_queued_int_may_have_anything_beside_it)
{
	block(SIGRTMIN);
	for (int way = 0; way < WAYS_TO_TAKE; way++) {
		union sigval value = value_of(6);

		value.sival_int = -5 - way;
		OK(sigqueue(getpid(), SIGRTMIN, value));
		EQ(-5 - way, (int)take_value(way, SI_QUEUE));
	}
}

SCENARIO(takes_values_from_outside)
{
	block(SIGRTMIN);
	puts("ready");
	for (int way = 0; way < WAYS_TO_TAKE; way++)
		TRUE(take_value(way, SI_QUEUE) == WIDE);
}

TEST(a_value_from_an_unprotected_sender_is_whole)
{
	struct run run;

	for (size_t way = 0; way < COUNT(ways); way++) {
		start_patiently(&run, "takes_values_from_outside", ways[way]);
		run_read(&run, "ready");
		for (int i = 0; i < WAYS_TO_TAKE; i++)
			OK(sigqueue(run.pid, SIGRTMIN, value_of(2)));
		expect_quiet_end(_metadata, &run, ways[way]);
	}
}

static timer_t start_timer(struct sigevent *event)
{
	timer_t timer;

	OK(timer_create(CLOCK_MONOTONIC, event, &timer));
	OK(timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL));
	return timer;
}

static void post_semaphore(union sigval value)
{
	OK(sem_post(value.sival_ptr));
}

AS_ON_LINUX(timers_carry_their_values)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	static sem_t fired;

	block(SIGRTMIN);
	for (int i = 0; i < WAYS_TO_TAKE * COOKIES; i++) {
		timer_t timer;

		event.sigev_value = value_of(i);
		timer = start_timer(&event);
		TRUE(take_value(i / COOKIES, SI_TIMER) == cookie(i));
		OK(timer_delete(timer));
	}

	OK(sem_init(&fired, 0, 0));
	event = (struct sigevent){ .sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &fired };
	event.sigev_notify_function = post_semaphore;
	start_timer(&event);
	OK(sem_wait(&fired));
}

/* One read returns the values of several timers, and a queued one among them. */
AS_ON_LINUX(a_signalfd_returns_many_values_at_once)
{
	struct signalfd_siginfo records[COOKIES + 1];
	sigset_t set, pending;

	sigemptyset(&set);
	for (int i = 0; i < COOKIES; i++) {
		struct sigevent event = { .sigev_value = value_of(i), .sigev_signo = SIGRTMIN + i };

		block(SIGRTMIN + i);
		sigaddset(&set, SIGRTMIN + i);
		if (i == 5)
			OK(sigqueue(getpid(), SIGRTMIN + i, value_of(i)));
		else
			start_timer(&event);
		do {
			OK(sigpending(&pending));
		} while (!sigismember(&pending, SIGRTMIN + i));
	}
	EQ(COOKIES * sizeof(*records), read(OK(signalfd(-1, &set, 0)), records, sizeof(records)));
	for (int i = 0; i < COOKIES; i++)
		TRUE(records[i].ssi_ptr == cookie(i));
}

static struct {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	int count;
} *guarded;

static void make_pi_mutex(int robustness, int sharing)
{
	pthread_mutexattr_t attributes;

	guarded = sharing == PTHREAD_PROCESS_SHARED ? shared_page() : pages(1);
	EQ(0, pthread_mutexattr_init(&attributes));
	EQ(0, pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT));
	EQ(0, pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK));
	EQ(0, pthread_mutexattr_setrobust(&attributes, robustness));
	EQ(0, pthread_mutexattr_setpshared(&attributes, sharing));
	EQ(0, pthread_mutex_init(&guarded->mutex, &attributes));
}

static void *count_to_ten(void *unused)
{
	for (int i = 0; i < 10; i++) {
		int before;

		EQ(0, pthread_mutex_lock(&guarded->mutex));
		before = guarded->count;
		usleep(200);
		guarded->count = before + 1;
		EQ(0, pthread_cond_signal(&guarded->changed));
		EQ(0, pthread_mutex_unlock(&guarded->mutex));
	}
	return NULL;
}

static void *fail_to_lock(void *unused)
{
	static const clockid_t clocks[] = { CLOCK_REALTIME, CLOCK_MONOTONIC };
	struct timespec now;

	EQ(EBUSY, pthread_mutex_trylock(&guarded->mutex));
	EQ(EPERM, pthread_mutex_unlock(&guarded->mutex));
	for (size_t i = 0; i < COUNT(clocks); i++) {
		OK(clock_gettime(clocks[i], &now));
		EQ(ETIMEDOUT, pthread_mutex_clocklock(&guarded->mutex, clocks[i], &now));
	}
	return NULL;
}

AS_ON_LINUX(a_pi_mutex_excludes)
{
	pthread_t threads[3];

	make_pi_mutex(PTHREAD_MUTEX_STALLED, PTHREAD_PROCESS_PRIVATE);
	EQ(0, pthread_mutex_lock(&guarded->mutex));
	EQ(EDEADLK, pthread_mutex_lock(&guarded->mutex));
	join(start_thread(fail_to_lock, NULL));
	for (int i = 0; i < 3; i++)
		threads[i] = start_thread(count_to_ten, NULL);
	while (guarded->count < 30)
		EQ(0, pthread_cond_wait(&guarded->changed, &guarded->mutex));
	EQ(0, pthread_mutex_unlock(&guarded->mutex));
	for (int i = 0; i < 3; i++)
		join(threads[i]);
	EQ(30, guarded->count);
}

static void *die_holding(void *channel)
{
	EQ(0, pthread_mutex_lock(&guarded->mutex));
	if (channel) {
		post(*(int *)channel);
		while (!(__atomic_load_n(&guarded->mutex.__data.__lock, __ATOMIC_SEQ_CST) &
			 FUTEX_WAITERS))
			usleep(1000);
	}
	return NULL;
}

static void recover(void)
{
	EQ(EOWNERDEAD, pthread_mutex_lock(&guarded->mutex));
	EQ(0, pthread_mutex_consistent(&guarded->mutex));
	EQ(0, pthread_mutex_unlock(&guarded->mutex));
}

AS_ON_LINUX(a_robust_pi_mutex_outlives_a_thread)
{
	pthread_t thread;
	int ends[2];

	make_pi_mutex(PTHREAD_MUTEX_ROBUST, PTHREAD_PROCESS_PRIVATE);
	join(start_thread(die_holding, NULL));
	recover();

	OK(pipe(ends));
	thread = start_thread(die_holding, &ends[1]);
	await(ends[0]);
	recover();
	join(thread);

	join(start_thread(die_holding, NULL));
	EQ(EOWNERDEAD, pthread_mutex_trylock(&guarded->mutex));
}

AS_ON_LINUX(a_pi_mutex_is_shared_by_processes)
{
	pid_t child;
	int ends[2];

	make_pi_mutex(PTHREAD_MUTEX_ROBUST, PTHREAD_PROCESS_SHARED);
	OK(pipe(ends));
	child = OK(fork());
	count_to_ten(NULL);
	if (!child) {
		await(ends[0]);
		_exit(0);
	}
	post(ends[1]);
	EQ(0, exit_code(child));
	EQ(20, guarded->count);

	child = OK(fork());
	if (!child) {
		die_holding(&ends[1]);
		_exit(0);
	}
	await(ends[0]);
	recover();
	EQ(0, exit_code(child));
}

static long pi_futex(uint32_t *word, int operation)
{
	return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, 0, NULL, NULL, 0);
}

AS_ON_LINUX(a_pi_futex_names_its_owner)
{
	static uint32_t word;

	FAILS(EPERM, pi_futex(&word, FUTEX_UNLOCK_PI));
	OK(pi_futex(&word, FUTEX_LOCK_PI));
	EQ(gettid(), word);
	FAILS(EDEADLK, pi_futex(&word, FUTEX_TRYLOCK_PI));
	OK(pi_futex(&word, FUTEX_UNLOCK_PI));
	EQ(0, word);
	word = FUTEX_OWNER_DIED;
	OK(pi_futex(&word, FUTEX_TRYLOCK_PI));
	EQ(FUTEX_OWNER_DIED | gettid(), word);
	FAILS(EFAULT, pi_futex(BAD_POINTER, FUTEX_LOCK_PI));
}

static pid_t fork_with_pidfd(int flags, int *pidfd)
{
	return syscall(SYS_clone, CLONE_PIDFD | SIGCHLD | flags, 0L, pidfd, 0L, 0L);
}

AS_ON_LINUX(clone_gives_a_pidfd)
{
	int next = OK(dup(0)), pidfd = -1;
	siginfo_t info;
	pid_t child;

	OK(close(next));
	block(SIGRTMIN);
	child = OK(fork_with_pidfd(0, &pidfd));
	if (!child) {
		EQ(-1, pidfd);
		FAILS(EBADF, fcntl(next, F_GETFD));
		_exit(take_value(BY_WAITING, SI_QUEUE) == WIDE ? 42 : 1);
	}
	EQ(next, pidfd);
	EQ(FD_CLOEXEC, fcntl(pidfd, F_GETFD));
	EQ(0, poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, 0));
	memset(&info, 0, sizeof(info));
	info.si_signo = SIGRTMIN;
	info.si_code = SI_QUEUE;
	info.si_value = value_of(2);
	OK(syscall(SYS_pidfd_send_signal, pidfd, SIGRTMIN, &info, 0));
	EQ(1, poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, -1));
	OK(waitid(P_PIDFD, pidfd, &info, WEXITED));
	EQ(child, info.si_pid);
	EQ(42, info.si_status);

	FAILS(EINVAL, fork_with_pidfd(CLONE_PARENT_SETTID, &pidfd));
	FAILS(EFAULT, fork_with_pidfd(0, BAD_POINTER));
	FAILS(ECHILD, wait(NULL));
}

static volatile sig_atomic_t taken[4], nr_taken;

static void note_signal(int number)
{
	taken[nr_taken++] = number;
}

/* Linux stacks a frame for each, so the last to be taken runs first. */
AS_ON_LINUX(all_signals_that_are_due_come_together)
{
	struct sigaction action = { .sa_handler = note_signal };
	sigset_t none, both = block(SIGUSR1);

	block(SIGUSR2);
	sigaddset(&both, SIGUSR2);
	sigemptyset(&none);
	OK(sigaction(SIGUSR1, &action, NULL));
	OK(sigaction(SIGUSR2, &action, NULL));
	for (int by_waiting = 1; by_waiting >= 0; by_waiting--) {
		nr_taken = 0;
		OK(kill(getpid(), SIGUSR1));
		OK(kill(getpid(), SIGUSR2));
		if (by_waiting)
			FAILS(EINTR, sigsuspend(&none));
		else
			OK(sigprocmask(SIG_UNBLOCK, &both, NULL));
		EQ(2, nr_taken);
		EQ(SIGUSR2, taken[0]);
		EQ(SIGUSR1, taken[1]);
	}
}

static uint32_t owned_word;

static void *own_and_exit(void *unused)
{
	OK(syscall(SYS_futex, &owned_word, FUTEX_LOCK_PI_PRIVATE, 0, NULL));
	while (!(*(volatile uint32_t *)&owned_word & FUTEX_WAITERS))
		usleep(1000);
	return NULL;
}

AS_ON_LINUX(a_pi_futex_passes_on_from_an_owner_that_exits)
{
	pthread_t thread = start_thread(own_and_exit, NULL);
	uint32_t nobodys = FUTEX_TID_MASK;

	while (!*(volatile uint32_t *)&owned_word)
		usleep(1000);
	OK(syscall(SYS_futex, &owned_word, FUTEX_LOCK_PI_PRIVATE, 0, NULL));
	EQ(gettid() | FUTEX_OWNER_DIED, owned_word & ~FUTEX_WAITERS);
	join(thread);
	FAILS(ESRCH, syscall(SYS_futex, &nobodys, FUTEX_LOCK_PI_PRIVATE, 0, NULL));
}

SCENARIO(sends_an_epoll_set_out)
{
	send_with_descriptor(atoi(setting("CHANNEL")), "!", 1, OK(epoll_create1(0)));
}

TEST(an_epoll_set_that_leaves_the_tree_is_reported)
{
	char number[16], byte;
	struct run run;
	int ends[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	snprintf(number, sizeof(number), "%d", ends[1]);
	setenv("CHANNEL", number, 1);
	EXPECT_EXIT(0, &run, run_scenario(&run, "sends_an_epoll_set_out", "no-leak"));
	EXPECT_LE(0, receive_with_descriptor(ends[0], &byte, 1));
	EXPECT_TEXT("has been sent an epoll set", run.events);
}

TEST_HARNESS_MAIN
