// SPDX-License-Identifier: GPL-2.0
/* Programs that show where the triggers put them. */
#include "cases.h"
#include <sys/socket.h>

static long number(const char *text)
{
	return strtol(text, NULL, 10);
}

static long now_us(void)
{
	struct timespec now;

	CHECK(!clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void say(void *text)
{
	puts(text);
}

SCENE(interface)
{
	int home = current_nid();
	enum arch first = current_arch();

	CHECK(node_available(home) && node_available(!home) && !node_available(2));
	migrate(home, say, "wrong");
	check_migrate(say, "wrong");
	migrate(!home, say, "left");
	CHECK(current_nid() == !home && current_arch() != first && node_available(home));
	migrate(2, say, "wrong");
	CHECK(errno == EHOSTUNREACH);
	migrate(home, say, "back");
	CHECK(current_nid() == home && current_arch() == first);
}

/* A byte of the running code tells the ISAs apart, whatever the runtime claims. */
SCENE(code)
{
	for (int side = 0; side < 2; side++, hop()) {
		const unsigned char *code = (const unsigned char *)OPAQUE(&status_of);

		printf("%p ", code);
		for (int i = 0; i < 16; i++)
			printf("%02x", code[i]);
		putchar('\n');
	}
}

/* The lengths of that many stays, in microseconds. */
SCENE(stays)
{
	long count = number(args[0]), *lengths = calloc(count, sizeof(long)), start = now_us();

	for (long i = 0; i < count; i++) {
		enum arch here = current_arch();

		while (current_arch() == here)
			;
		lengths[i] = now_us() - start;
		start += lengths[i];
	}
	for (long i = 0; i < count; i++)
		printf("%ld\n", lengths[i]);
}

/* Where it wakes, after each of that many sleeps. */
SCENE(wakings)
{
	for (long left = number(args[0]); left; left--) {
		sleep_ms(number(args[1]));
		putchar(is_away() ? 'a' : 'h');
	}
}

/* Where each of that many inputs is handled. */
SCENE(inputs)
{
	int ends[2];
	char byte;

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	for (long left = number(args[0]); left; left--) {
		CHECK(write(ends[0], "x", 1) == 1 && read(ends[1], &byte, 1) == 1);
		putchar(is_away() ? 'a' : 'h');
	}
	printf("\n%ld %ld\n", status_of("inputs"), status_of("remote_inputs"));
}

NOINLINE char chosen_function(void)
{
	return is_away() ? 'a' : 'h';
}

NOINLINE char other_function(void)
{
	return is_away() ? 'A' : 'H';
}

/* Where each of the two functions runs, that many times in turn. */
SCENE(entries)
{
	for (long left = number(args[0]); left; left--) {
		putchar(chosen_function());
		putchar(other_function());
	}
}

/* Until its input ends. */
SCENE(spins)
{
	char byte;

	puts("ready");
	CHECK(!fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK));
	while (read(STDIN_FILENO, &byte, 1))
		for (volatile int n = 0; n < 100000; n++)
			;
}

SCENE(spins_away)
{
	go_away();
	puts("ready");
	for (;;)
		OPAQUE(0);
}

SCENE(sleeps_away)
{
	go_away();
	puts("ready");
	pause();
}

SCENE(lowers_itself)
{
	static const char *const writes[][2] = {
		{ "mode", "off" }, { "rate", "0" }, { "per_input", "0.01" }
	};
	char path[64];

	for (int i = 0; i < 3; i++) {
		snprintf(path, sizeof(path), "/proc/self/popcorn/%s", writes[i][0]);
		CHECK(write(open(path, O_WRONLY), writes[i][1], strlen(writes[i][1])) == -1);
		CHECK(errno == EPERM);
	}
}
