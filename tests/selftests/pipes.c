// SPDX-License-Identifier: GPL-2.0
/* A private pipe carries each variant's own bytes, and none of those leaves the tree. */

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "scenario.h"

#define SOCKET_PATH "/tmp/pipes-socket"

/* Each variant's own, and of the same length. */
static const char *own_text(void)
{
	return leads() ? "the leader's effect" : "a follower's answer";
}

static void write_own(int fd)
{
	MUST(write(fd, own_text(), strlen(own_text())) == (ssize_t)strlen(own_text()));
}

static void read_in_steps(int fd, void *to, size_t len, size_t step)
{
	for (ssize_t got; len; len -= got, to += got) {
		got = read(fd, to, len < step ? len : step);
		MUST(got > 0);
	}
}

/* Equal bytes lie between the pointers, and the reads end at every offset. */
static void pass_pointers(const int *ends)
{
	static const size_t steps[] = { 1, 3, 7, 8, 13, 4096 };
	struct {
		char text[8];
		const void *pointer;
	} sent[ARRAY_SIZE(steps)], got[ARRAY_SIZE(steps)];
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		memcpy(sent[i].text, "the same", sizeof(sent[i].text));
		sent[i].pointer = &steps[i];
	}
	if (!fork()) {
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
			read_in_steps(ends[0], got, sizeof(got), steps[i]);
			MUST(!memcmp(got, sent, sizeof(got)));
			printf("%zu\n", *(const size_t *)got[i].pointer);
		}
		exit(0);
	}
	for (size_t round = 0; round < ARRAY_SIZE(steps); round++) {
		MUST(write(ends[1], sent, 8) > 0);
		MUST(write(ends[1], (char *)sent + 8, sizeof(sent) - 8) > 0);
	}
	MUST(wait(&status) > 0 && !status);
}

SCENARIO(pointers)
{
	int ends[2];

	MUST(!pipe(ends));
	pass_pointers(ends);
	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	pass_pointers(ends);
}

SAME_AS_PLAIN(pointers)

TEST(pointers_need_the_rule)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "pointers", "no-exec"));
	run_start(&run, (struct launch){ "pointers", "no-leak",
					 .toggled_rules = 1U << POPCORN_RULE_PRIVATE_PIPES });
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_finish(&run));
}

SCENARIO(datagrams_and_peeks)
{
	char text[64];
	int ends[2];

	MUST(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	write_own(ends[1]);
	write_own(ends[1]);
	for (int i = 0; i < 3; i++) {
		memset(text, 0, sizeof(text));
		MUST(recv(ends[0], text, sizeof(text), i ? 0 : MSG_PEEK) > 0);
		MUST(!strcmp(text, own_text()));
	}
}

SAME_AS_PLAIN(datagrams_and_peeks)

SCENARIO(short_writes)
{
	static char sent[200000], got[sizeof(sent)];
	size_t written = 0;
	int ends[2];

	memset(sent, *own_text(), sizeof(sent));
	MUST(!pipe2(ends, O_NONBLOCK));
	while (written < sizeof(sent)) {
		ssize_t len = write(ends[1], sent + written, sizeof(sent) - written);

		MUST(len > 0);
		read_in_steps(ends[0], got + written, len, 30000);
		written += len;
	}
	MUST(!memcmp(sent, got, sizeof(sent)));
}

SAME_AS_PLAIN(short_writes)

SCENARIO(pipes_that_nobody_reads)
{
	int ends[2];

	for (int i = 0; i < 1100; i++) {
		MUST(!pipe(ends));
		write_own(ends[1]);
		MUST(!close(ends[0]) && !close(ends[1]));
	}
}

TEST(closed_pipes_do_not_count_in_full)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_scenario(&run, "pipes_that_nobody_reads", "no-leak"));
}

#define ATTACK(name, call)							\
	TEST(name##_is_stopped)							\
	{									\
		expect_divergence(_metadata, #name, "\"syscall\":\"" call "\"");	\
	}

/* Returns the end at which the bytes wait. */
static int fill_pipe(void)
{
	int ends[2];

	MUST(!pipe(ends));
	write_own(ends[1]);
	return ends[0];
}

SCENARIO(copying_out)
{
	char text[64] = "";

	MUST(read(fill_pipe(), text, sizeof(text) - 1) > 0);
	puts(text);
}

ATTACK(copying_out, "write")

SCENARIO(splicing_out)
{
	splice(fill_pipe(), NULL, STDOUT_FILENO, NULL, 64, 0);
}

ATTACK(splicing_out, "splice")

SCENARIO(teeing_out)
{
	tee(fill_pipe(), STDOUT_FILENO, 64, 0);
}

ATTACK(teeing_out, "tee")

SCENARIO(another_length)
{
	int ends[2];

	MUST(!pipe(ends) && write(ends[1], own_text(), 10 + leads()) > 0);
	puts("effect");
}

ATTACK(another_length, "write")

/* Anybody could be at a socket that has a name. */
static void pass_out(int fd)
{
	struct sockaddr_un address = { AF_UNIX, SOCKET_PATH };
	union {
		struct cmsghdr head;
		char room[CMSG_SPACE(sizeof(int))];
	} control = { .room = "" };
	struct msghdr message = {
		.msg_name = &address, .msg_namelen = sizeof(address),
		.msg_control = &control, .msg_controllen = sizeof(control),
	};
	int carrier = socket(AF_UNIX, SOCK_DGRAM, 0);

	unlink(SOCKET_PATH);
	MUST(carrier >= 0 && !bind(carrier, (struct sockaddr *)&address, sizeof(address)));
	control.head = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&control.head), &fd, sizeof(fd));
	MUST(!sendmsg(carrier, &message, 0));
}

SCENARIO(passing_the_pipe_out)
{
	pass_out(fill_pipe());
	puts("effect");
}

ATTACK(passing_the_pipe_out, "sendmsg")

SCENARIO(writing_once_it_is_out)
{
	int ends[2];

	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	pass_out(ends[0]);
	write_own(ends[1]);
	puts("effect");
}

ATTACK(writing_once_it_is_out, "write")

SCENARIO(waits_with_a_full_pipe)
{
	MUST(dup2(fill_pipe(), 9) == 9);
	puts("ready");
	getchar();
}

TEST(an_outsider_is_turned_away)
{
	struct run run;

	run_start(&run, (struct launch){ .scenario = "waits_with_a_full_pipe" });
	ASSERT_TRUE(run_read(&run, "ready"));
	EXPECT_TEXT("effect", read_file(proc_path(run.pid, "fd/9")));
	run_finish(&run);

	run_start(&run, (struct launch){ "waits_with_a_full_pipe", .policy = "no-leak" });
	ASSERT_TRUE(run_read(&run, "ready"));
	EXPECT_TRUE(open(proc_path(run.pid, "fd/9"), O_RDONLY | O_NONBLOCK) < 0 && errno == EBUSY);
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_finish(&run));
	EXPECT_TEXT("outside the tree", run.events);
}

SCENARIO(opening_its_own_pipe)
{
	char text[64] = "";

	MUST(dup2(fill_pipe(), 9) == 9);
	MUST(read(open("/proc/self/fd/9", O_RDONLY), text, sizeof(text) - 1) > 0);
	MUST(!strcmp(text, own_text()));
}

SAME_AS_PLAIN(opening_its_own_pipe)

SCENARIO(a_reader_and_a_bystander)
{
	int data[2], done[2], never[2], status;
	pid_t reader, bystander;
	char text[64];

	MUST(!pipe(data) && !pipe(done) && !pipe(never));
	bystander = fork();
	if (!bystander)
		exit(close(never[1]) || read(never[0], text, 1));
	reader = fork();
	if (!reader) {
		MUST(read(data[0], text, sizeof(text)) > 0 && write(done[1], "", 1) == 1);
		pause();
	}
	if (!fork()) {
		write_own(data[1]);
		MUST(read(done[0], text, 1) == 1);
		exit(leads());
	}
	MUST(waitpid(reader, &status, 0) == reader && WIFSIGNALED(status));
	MUST(!close(never[1]) && waitpid(bystander, &status, 0) == bystander && !status);
}

TEST(containment_kills_whoever_read_the_bytes)
{
	struct run run;

	run_start(&run, (struct launch){ "a_reader_and_a_bystander", "no-leak",
					 .flags = POPCORN_MVX_CONTAIN });
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_TEXT("\"contained\":\"process\"", run.events);
}

/* The other process is forked before the read, and so has only the memory in common. */
static _Noreturn void read_into_shared_memory(int data, int done, int wake, int sign)
{
	char *page = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	char byte;

	MUST(page != MAP_FAILED);
	if (!fork())
		exit(read(wake, &byte, 1) || write(sign, "", 1) != 1);
	MUST(read(data, page, 64) > 0 && write(done, "", 1) == 1);
	for (;;)
		pause();
}

SCENARIO(a_reader_that_shares_memory)
{
	int data[2], done[2], wake[2], sign[2], status;
	pid_t reader;
	char byte;

	MUST(!pipe(data) && !pipe(done) && !pipe(wake) && !pipe(sign));
	reader = fork();
	if (!reader && !close(wake[1]))
		read_into_shared_memory(data[0], done[1], wake[0], sign[1]);
	if (!fork()) {
		write_own(data[1]);
		MUST(read(done[0], &byte, 1) == 1);
		exit(leads());
	}
	MUST(waitpid(reader, &status, 0) == reader && WIFSIGNALED(status));
	MUST(!close(wake[1]) && !close(sign[1]));
	puts(read(sign[0], &byte, 1) ? "the other lives" : "the other has died");
}

TEST(containment_kills_whoever_shares_memory_with_a_reader)
{
	struct run run;

	run_start(&run, (struct launch){ "a_reader_that_shares_memory", "no-leak",
					 .flags = POPCORN_MVX_CONTAIN });
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_TEXT("the other has died", run.output);
}

TEST_HARNESS_MAIN
