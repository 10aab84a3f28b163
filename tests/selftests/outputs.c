// SPDX-License-Identifier: GPL-2.0
/* The rules for greetings, stamps and logs let out what they say, and only when asked for. */

#include <sys/socket.h>
#include <sys/un.h>

#include "scenario.h"

#define NEW_FILE	"/tmp/outputs-file"
#define CHALLENGE	20

static int run_with(struct run *run, const char *scenario, enum popcorn_rule rule)
{
	run_start(run, (struct launch){ scenario, "no-leak", .toggled_rules = 1U << rule });
	return run_finish(run);
}

/* A trial names the rule, without which the scenario is stopped. */
static void expect_needs_rule(struct __test_metadata *_metadata, const char *scenario,
			      enum popcorn_rule rule, const char *in_event)
{
	struct run run;

	EXPECT_EXIT(0, &run, run_with(&run, scenario, rule));
	EXPECT_STREQ("", run.events);
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_scenario(&run, scenario, "no-leak"));
	run_start(&run, (struct launch){ scenario, "no-leak",
					 .flags = POPCORN_MVX_TRIAL | POPCORN_MVX_REPORT });
	EXPECT_EXIT(0, &run, run_finish(&run));
	EXPECT_TEXT(in_event, run.events);
	EXPECT_EQ(NULL, strstr(run.events, "\"unprotected\""));
}

static void fill_with_own(char *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		bytes[i] = (char)((leads() ? 'A' : '0') + i);
}

/* Sets the client's end, and returns the server's. */
static int connect_to_self(int *client)
{
	struct sockaddr_un address = { AF_UNIX, "\0outputs" };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	*client = socket(AF_UNIX, SOCK_STREAM, 0);
	MUST(listener >= 0 && *client >= 0);
	MUST(!bind(listener, (struct sockaddr *)&address, sizeof(address)) && !listen(listener, 1));
	MUST(!connect(*client, (struct sockaddr *)&address, sizeof(address)));
	return accept(listener, NULL, NULL);
}

/* The challenge is kept deep in a struct on the heap, and sent in two parts. */
static void greet(size_t len, bool speaks_first)
{
	struct { char before[20000], challenge[64]; } *volatile session = malloc(sizeof(*session));
	char greeting[100] = "hello", got[sizeof(greeting)];
	int client, server = connect_to_self(&client);

	MUST(session && server >= 0);
	if (!speaks_first)
		MUST(write(client, "", 1) == 1 && read(server, got, 1) == 1);
	fill_with_own(session->challenge, len);
	memcpy(greeting + 10, session->challenge, 8);
	memcpy(greeting + 30, session->challenge + 8, len - 8);
	MUST(write(server, greeting, sizeof(greeting)) == sizeof(greeting));
	MUST(read(client, got, sizeof(got)) == sizeof(got));
	MUST(!memcmp(got + 10, session->challenge, 8));
	MUST(!memcmp(got + 30, session->challenge + 8, len - 8));
	free(session);
}

SCENARIO(challenges)
{
	greet(CHALLENGE, true);
}

SCENARIO(says_too_much)
{
	greet(33, true);
}

SCENARIO(answers)
{
	greet(CHALLENGE, false);
}

TEST(a_greeting_may_hold_a_challenge)
{
	struct run run;

	expect_needs_rule(_metadata, "challenges", POPCORN_RULE_GREETING, "\"rule\":\"greeting\"");
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_with(&run, "says_too_much", POPCORN_RULE_GREETING));
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_with(&run, "answers", POPCORN_RULE_GREETING));
}

/* The second write is deferred. */
static void stamp(size_t len, int flags)
{
	char block[200] = "";
	int fd = open(NEW_FILE, O_WRONLY | flags, 0644);

	MUST(fd >= 0);
	fill_with_own(block + 50, len);
	for (int i = 0; i < 2; i++)
		MUST(write(fd, block, sizeof(block)) == sizeof(block));
	MUST(!close(fd));
}

SCENARIO(stamps)
{
	unlink(NEW_FILE);
	stamp(16, O_CREAT);
}

SCENARIO(stamps_too_much)
{
	unlink(NEW_FILE);
	stamp(17, O_CREAT);
}

SCENARIO(stamps_an_old_file)
{
	MUST(!write_file(NEW_FILE, ""));
	stamp(16, O_CREAT);
}

TEST(a_new_file_may_have_a_stamp)
{
	struct run run;

	expect_needs_rule(_metadata, "stamps", POPCORN_RULE_STAMPS, "\"rule\":\"stamps\"");
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run, run_with(&run, "stamps_too_much", POPCORN_RULE_STAMPS));
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
		    run_with(&run, "stamps_an_old_file", POPCORN_RULE_STAMPS));
}

SCENARIO(logs_an_address)
{
	char text[100];

	fprintf(stderr, "client @%p has a long line, which travels as a digest, at %p\n", text, text);
}

SCENARIO(logs_more)
{
	char text[100];

	fprintf(stderr, "client @%p %d\n", text, leads());
}

TEST(a_log_may_have_addresses)
{
	struct run run;

	expect_needs_rule(_metadata, "logs_an_address", POPCORN_RULE_LOG_ADDRESSES,
			  "\"rule\":\"log-addresses\"");
	EXPECT_EXIT(POPCORN_EXIT_DIVERGED, &run,
		    run_with(&run, "logs_more", POPCORN_RULE_LOG_ADDRESSES));
}

TEST_HARNESS_MAIN
