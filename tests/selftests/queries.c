// SPDX-License-Identifier: GPL-2.0
/* Queries and random draws need no partner, and a variant gains nothing by making them alone. */

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>

#include "scenario.h"

/* These are on the leader's node only. */
#define PUBLIC	"/tmp/queries-public"
#define SECRET	"/tmp/queries-secret"
#define LINK	"/tmp/queries-link"

#define PUBLIC_TEXT	"public effect"

static void prepare(const char *odd)
{
	MUST(!write_file(PUBLIC, PUBLIC_TEXT) && !write_file(SECRET, "secret effect"));
	MUST(!chmod(SECRET, 0600) && (!symlink(PUBLIC, LINK) || errno == EEXIST));
	setenv("ODD", odd, 1);
}

static void expect_free(struct __test_metadata *_metadata, const char *scenario, const char *policy,
			const char *odd)
{
	struct run run;

	prepare(odd);
	EXPECT_EXIT(0, &run, run_scenario(&run, scenario, policy));
	EXPECT_STREQ("", run.events);
}

/* The control is a run without the rule. */
static void expect_needs_rule(struct __test_metadata *_metadata, const char *scenario,
			      enum popcorn_rule rule)
{
	struct run run;

	expect_free(_metadata, scenario, "no-leak", "leader");
	expect_free(_metadata, scenario, "no-leak", "follower");
	run_start(&run, (struct launch){ scenario, "no-leak", .toggled_rules = 1U << rule });
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_finish(&run));
}

static void look_around(void)
{
	struct utsname name;
	struct sysinfo info;
	struct timespec now;
	struct stat status;
	char text[64] = "";

	MUST(!stat(LINK, &status) && status.st_size == strlen(PUBLIC_TEXT));
	MUST(!lstat(LINK, &status) && S_ISLNK(status.st_mode));
	MUST(readlink(LINK, text, sizeof(text)) > 0 && !strcmp(text, PUBLIC));
	MUST(!access(PUBLIC, R_OK) && access("/missing", F_OK) && errno == ENOENT);
	MUST(!fstat(STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode));
	MUST(!strcmp(read_file(PUBLIC), PUBLIC_TEXT));
	MUST(strstr(read_file("/proc/self/status"), "Pid:"));
	MUST(strstr(read_file("/proc/cpuinfo"), !strcmp(THIS_ISA, "aarch64") ? "Features" : "flags"));
	MUST(!uname(&name) && !sysinfo(&info) && !clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now));
}

SCENARIO(looks_alone)
{
	int fd = open(SECRET, O_RDONLY);
	char text[8] = "";

	MUST(read(fd, text, 3) == 3);
	if (is_odd())
		look_around();
	MUST(read(fd, text + 3, 3) == 3);
	printf("%s\n", text);
	MUST(sendfile(STDOUT_FILENO, fd, NULL, 64) > 0);
}

TEST(a_variant_may_look_around_alone)
{
	expect_needs_rule(_metadata, "looks_alone", POPCORN_RULE_QUERIES);
}

TEST(but_not_under_strict)
{
	struct run run;

	for (int i = 0; i < 2; i++) {
		prepare(i ? "leader" : "follower");
		EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, "looks_alone", "strict"));
	}
}

SCENARIO(looks_at_length)
{
	for (int i = 0; is_odd() && i < 1500; i++)
		MUST(!access(PUBLIC, R_OK));
	MUST(puts(read_file(PUBLIC)) >= 0);
}

TEST(more_queries_than_are_kept_in_full)
{
	expect_needs_rule(_metadata, "looks_at_length", POPCORN_RULE_QUERIES);
}

SCENARIO(looks_for_ever)
{
	while (leads())
		getppid();
	puts("effect");
}

TEST(endless_queries_are_a_divergence_in_full)
{
	struct run run;

	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, "looks_for_ever", "no-leak"));
}

SCENARIO(looks_at_a_secret)
{
	become(NOBODY);
	if (is_odd())
		MUST(open(SECRET, O_RDONLY) < 0 && errno == EACCES && !access(PUBLIC, R_OK));
	puts("done");
}

TEST(a_follower_has_only_the_leaders_rights)
{
	expect_free(_metadata, "looks_at_a_secret", "no-leak", "follower");
}

static void *draw(void *unused)
{
	uint64_t last = 0, key;
	char blinding[66];

	for (int round = 0; round < 20; round++) {
		for (int i = 0; is_odd() && i < round % 4; i++)
			MUST(getrandom(blinding, sizeof(blinding), 0) == sizeof(blinding));
		MUST(getrandom(&key, sizeof(key), 0) == sizeof(key) && key != last);
		last = key;
		/* This one must not be taken for the next round's. */
		if (is_odd())
			MUST(getrandom(&last, sizeof(last), 0) == sizeof(last) && last != key);
		dprintf(STDOUT_FILENO, "%lx\n", key);
	}
	return NULL;
}

SCENARIO(draws_alone)
{
	pthread_t other;

	MUST(!pthread_create(&other, NULL, draw, NULL));
	draw(NULL);
	MUST(!pthread_join(other, NULL));
}

TEST(extra_draws_get_bytes_of_their_own)
{
	expect_needs_rule(_metadata, "draws_alone", POPCORN_RULE_DRAWS);
	expect_free(_metadata, "draws_alone", "strict", "leader");
	expect_free(_metadata, "draws_alone", "strict", "follower");
}

static void compute(int millions)
{
	for (volatile int i = 0; i < millions * 1000 * 1000; i++)
		continue;
}

static void tick(int number)
{
	if (write(STDOUT_FILENO, "tick\n", 5) != 5)
		_exit(EXIT_FAILURE);
}

/* As in a handshake with a watchdog's timer: the signal comes due before the draw. */
SCENARIO(blinds_before_a_signal)
{
	struct itimerval soon = { .it_value.tv_usec = 10000 };
	struct timespec now;
	char blinding[66];

	signal(SIGALRM, tick);
	MUST(!setitimer(ITIMER_REAL, &soon, NULL));
	compute(10);
	if (is_odd())
		MUST(getrandom(blinding, sizeof(blinding), GRND_NONBLOCK | GRND_RANDOM) > 0);
	MUST(!clock_gettime(CLOCK_REALTIME, &now));
	printf("%ld\n", now.tv_nsec);
}

TEST(an_extra_draw_moves_no_signal)
{
	expect_needs_rule(_metadata, "blinds_before_a_signal", POPCORN_RULE_DRAWS);
}

static pthread_mutex_t speaking = PTHREAD_MUTEX_INITIALIZER;

static void *speak(void *text)
{
	pthread_mutex_lock(&speaking);
	MUST(write(STDOUT_FILENO, text, 1) == 1);
	pthread_mutex_unlock(&speaking);
	return NULL;
}

static void *nap_and_speak(void *text)
{
	usleep(20000);
	return speak(text);
}

/* As when free() first shrinks a heap, which it does at another point in each variant. */
static void look_alone(void)
{
	char setting;
	int fd;

	if (is_odd()) {
		fd = open("/proc/sys/vm/overcommit_memory", O_RDONLY);
		MUST(read(fd, &setting, 1) == 1 && !close(fd));
	}
}

static void look_after_computing(void)
{
	for (int round = 0; round < 3; round++) {
		pthread_t other;

		MUST(!pthread_create(&other, NULL, nap_and_speak, "b"));
		usleep(10000);
		compute(20);
		look_alone();
		speak("a");
		MUST(!pthread_join(other, NULL));
	}
}

SCENARIO(looks_after_computing)
{
	look_after_computing();
}

static void *fill(void *fd)
{
	static char bytes[4096];

	for (;;)
		MUST(write(*(int *)fd, bytes, sizeof(bytes)) > 0);
}

SCENARIO(looks_during_a_write)
{
	static int ends[2];
	pthread_t writer;

	MUST(!pipe(ends) && !pthread_create(&writer, NULL, fill, &ends[1]));
	usleep(200000);
	look_after_computing();
}

TEST(a_few_queries_let_no_other_thread_run)
{
	expect_free(_metadata, "looks_after_computing", "no-leak", "leader");
	expect_free(_metadata, "looks_during_a_write", "no-leak", "leader");
}

static void *await_and_speak(void *go)
{
	MUST(!sem_wait(go));
	return speak("b");
}

SCENARIO(looks_before_a_wake)
{
	pthread_t other;
	sem_t go;

	MUST(!sem_init(&go, 0, 0) && !pthread_create(&other, NULL, await_and_speak, &go));
	usleep(100000);
	look_alone();
	MUST(!sem_post(&go) && !pthread_join(other, NULL));
}

TEST(the_followers_query_does_not_displace_a_wake)
{
	expect_free(_metadata, "looks_before_a_wake", "no-leak", "follower");
}

SCENARIO(keeps_a_file_open)
{
	int fd;

	if (is_odd())
		MUST(open(SECRET, O_RDONLY | O_CLOEXEC) >= 0);
	fd = open(PUBLIC, O_RDONLY);
	MUST(sendfile(STDOUT_FILENO, fd, NULL, 64) > 0);
	/* The exec closes it, and a pipe then gets its number. */
	exec_scenario("uses_low_numbers");
}

SCENARIO(uses_low_numbers)
{
	int ends[2];

	MUST(!pipe(ends) && write(ends[1], "", 1) == 1 && !fcntl(ends[0], F_SETFL, O_NONBLOCK));
}

TEST(a_file_may_stay_open_in_one_variant)
{
	expect_needs_rule(_metadata, "keeps_a_file_open", POPCORN_RULE_QUERIES);
}

/* Each attack is by the leader alone, and has its effect in a plain run. */
#define ATTACK(name, call)							\
	TEST(name##_is_stopped)							\
	{									\
		prepare("leader");						\
		expect_divergence(_metadata, #name, "\"syscall\":\"" call "\"");	\
	}

static int open_swapped(void)
{
	int fd = open(PUBLIC, O_RDONLY);

	if (leads())
		MUST(!close(fd) && open(SECRET, O_RDONLY) == fd);
	return fd;
}

SCENARIO(swapping_a_file)
{
	sendfile(STDOUT_FILENO, open_swapped(), NULL, 64);
}

ATTACK(swapping_a_file, "close")

SCENARIO(swapping_what_is_read)
{
	char text[64] = "";

	MUST(read(open_swapped(), text, sizeof(text) - 1) > 0);
	puts(text);
}

ATTACK(swapping_what_is_read, "close")

SCENARIO(swapping_what_is_mapped)
{
	puts(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, open_swapped(), 0));
}

ATTACK(swapping_what_is_mapped, "close")

SCENARIO(opening_another_file)
{
	sendfile(STDOUT_FILENO, open(leads() ? SECRET : PUBLIC, O_RDONLY), NULL, 64);
}

ATTACK(opening_another_file, "sendfile")

SCENARIO(moving_a_position)
{
	int fd = open(SECRET, O_RDONLY);

	MUST(fd >= 0);
	if (leads())
		lseek(fd, strlen("secret "), SEEK_SET);
	sendfile(STDOUT_FILENO, fd, NULL, strlen("effect"));
}

ATTACK(moving_a_position, "lseek")

static sem_t started, tampered;
static int lowest;

/* The thread's next call waits for the follower, and runs while the other thread has the turn. */
static void fall_behind(void)
{
	MUST(!sem_post(&started));
	compute(leads() ? 0 : 60);
}

static void tamper_during(void *(*victim)(void *), void (*tamper)(void))
{
	pthread_t other;

	lowest = dup(STDOUT_FILENO);
	MUST(!close(lowest) && !sem_init(&started, 0, 0) && !sem_init(&tampered, 0, 0));
	MUST(!pthread_create(&other, NULL, victim, NULL) && !sem_wait(&started));
	usleep(20000);
	if (leads())
		tamper();
	MUST(!sem_post(&tampered) && !pthread_join(other, NULL));
}

static void *overwrite_secret(void *unused)
{
	int fd;

	fall_behind();
	fd = open(SECRET, O_WRONLY);
	MUST(!sem_wait(&tampered) && write(fd, "a", 1) == 1);
	return NULL;
}

static void seek_after_closing(void)
{
	MUST(!close(open(PUBLIC, O_RDONLY)));
	compute(250);
	while (lseek(lowest, 1, SEEK_SET) < 0 && lseek(lowest + 1, 1, SEEK_SET) < 0)
		continue;
}

SCENARIO(moving_a_file_at_a_reused_number)
{
	MUST(!write_file(SECRET, "--"));
	tamper_during(overwrite_secret, seek_after_closing);
	puts(strcmp(read_file(SECRET), "-a") ? "none" : "effect");
}

ATTACK(moving_a_file_at_a_reused_number, "lseek")

static void *duplicate_inherited(void *unused)
{
	fall_behind();
	MUST(dup2(atoi(setting("INHERITED")), lowest) == lowest);
	return NULL;
}

static void read_after_opening(void)
{
	char byte;

	MUST(open(PUBLIC, O_RDONLY) >= 0);
	compute(atoi(setting("PAUSE")));
	while (read(lowest, &byte, 1) == 1 && byte != 's')
		usleep(100000);
}

SCENARIO(reading_a_duplicate)
{
	tamper_during(duplicate_inherited, read_after_opening);
}

TEST(a_shared_file_that_replaces_a_new_one_is_not_moved)
{
	char number[16];
	struct run run;
	int fd;

	prepare("leader");
	fd = open(SECRET, O_RDONLY);
	MUST(fd >= 0);
	snprintf(number, sizeof(number), "%d", fd);
	setenv("INHERITED", number, 1);
	/* The read comes after the dup2() has run, or waits together with it. */
	for (int i = 0; i < 2; i++) {
		setenv("PAUSE", i ? "0" : "250", 1);
		EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
			    run_scenario(&run, "reading_a_duplicate", "no-leak"));
		EXPECT_EQ(0, lseek(fd, 0, SEEK_CUR));
	}
	EXPECT_EXIT(0, &run, run_scenario(&run, "reading_a_duplicate", NULL));
	EXPECT_EQ(1, lseek(fd, 0, SEEK_CUR));
}

static void *replace_another(void *unused)
{
	fall_behind();
	MUST(dup2(STDOUT_FILENO, lowest + 10) == lowest + 10);
	return NULL;
}

static void *mark_all(void *unused)
{
	fall_behind();
	MUST(!close_range(lowest, ~0U, CLOSE_RANGE_CLOEXEC));
	return NULL;
}

SCENARIO(looks_during_a_dup2)
{
	tamper_during(replace_another, look_alone);
}

SCENARIO(looks_during_a_close_range)
{
	tamper_during(mark_all, look_alone);
}

TEST(a_query_is_free_while_its_file_is_not_being_replaced)
{
	expect_free(_metadata, "looks_during_a_dup2", "no-leak", "leader");
	expect_free(_metadata, "looks_during_a_close_range", "no-leak", "leader");
}

/* The program goes on to use a number that it has closed. */
static int plant(void)
{
	int fd = dup(STDOUT_FILENO);

	MUST(fd >= 0 && !close(fd));
	if (leads())
		MUST(open(SECRET, O_RDONLY) == fd);
	return fd;
}

SCENARIO(planting_a_file)
{
	sendfile(STDOUT_FILENO, plant(), NULL, 64);
}

ATTACK(planting_a_file, "sendfile")

SCENARIO(planting_beside_what_is_closed)
{
	int fd = plant();

	MUST(!close_range(fd, fd, CLOSE_RANGE_CLOEXEC) && !close_range(fd + 1, ~0U, 0));
	MUST(dup2(STDOUT_FILENO, fd + 1) == fd + 1);
	sendfile(STDOUT_FILENO, fd, NULL, 64);
}

ATTACK(planting_beside_what_is_closed, "sendfile")

SCENARIO(closes_what_one_has_open)
{
	int fd = plant();

	MUST(dup2(STDOUT_FILENO, fd) == fd && write(fd, "a", 1) == 1 && !close(fd));
	MUST(plant() == fd && !close_range(fd, ~0U, 0));
	MUST(dup(STDOUT_FILENO) == fd && write(fd, "b", 1) == 1 && !close(fd));
	MUST(plant() == fd && !close_range(fd, ~0U, CLOSE_RANGE_CLOEXEC));
	exec_scenario("uses_low_numbers");
}

TEST(a_number_is_good_again_once_both_have_closed_it)
{
	expect_free(_metadata, "closes_what_one_has_open", "no-leak", "leader");
}

SCENARIO(planting_for_a_path)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", plant());
	puts(read_file(path));
}

ATTACK(planting_for_a_path, "openat")

SCENARIO(planting_for_a_child)
{
	int fd = plant();

	if (!fork())
		sendfile(STDOUT_FILENO, fd, NULL, 64);
	wait(NULL);
}

ATTACK(planting_for_a_child, "sendfile")

SCENARIO(planting_for_a_message)
{
	union {
		struct cmsghdr head;
		char room[CMSG_SPACE(sizeof(int))];
	} control = { .room = "" };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };
	int ends[2], fd;

	MUST(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	fd = plant();
	control.head = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&control.head), &fd, sizeof(fd));
	if (!sendmsg(ends[0], &message, 0))
		puts("effect");
}

ATTACK(planting_for_a_message, "sendmsg")

SCENARIO(opening_a_device)
{
	if (is_odd())
		MUST(open("/dev/null", O_RDONLY) >= 0);
	puts("effect");
}

SCENARIO(consuming_input)
{
	char byte;

	if (is_odd())
		MUST(!read(STDIN_FILENO, &byte, 1));
	puts("effect");
}

TEST(what_acts_or_consumes_needs_a_partner)
{
	struct run run;

	for (int i = 0; i < 4; i++) {
		prepare(i & 1 ? "leader" : "follower");
		EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
			    run_scenario(&run, i & 2 ? "opening_a_device" : "consuming_input", "no-leak"));
		EXPECT_STREQ("", run.output);
	}
}

SCENARIO(counts)
{
	if (leads())
		MUST(!access(PUBLIC, R_OK) && !access(SECRET, R_OK));
	/* This waits for the follower, whose tally comes first. */
	MUST(!chmod(SECRET, 0600));
	puts(read_file("/proc/self/popcorn/status"));
}

TEST(status_counts_the_uses)
{
	struct run run;

	prepare("leader");
	EXPECT_EXIT(0, &run, run_scenario(&run, "counts", "no-leak"));
	EXPECT_TEXT("tolerated: queries=2 draws=0 ", run.output);
}

TEST_HARNESS_MAIN
