/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One program, "cases NAME [ARG]...". A case checks itself, and moves where it
 * says. It must also pass if the kernel moves it at any other time.
 */
#include "../../compiler/programs/check.h"
#include <fcntl.h>
#include <migrate.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#define PAGE 4096L

struct test_case {
	const char *name;
	void (*run)(char **args);
	/* Listed cases take no arguments, and exit with 0. */
	long listed;
};

#define ANY_CASE(name, listed)								\
	static void name(char **args);							\
	static const struct test_case name##_case					\
		__attribute__((used, section("cases"))) = { #name, name, listed };	\
	static void name(char **args)
#define CASE(name) ANY_CASE(name, true)
#define SCENE(name) ANY_CASE(name, false)

void go_away(void);
void go_home(void);
void hop(void);
bool is_away(void);
/* A value from /proc/self/popcorn/status. */
long status_of(const char *key);
void *map_pages(size_t count, int flags);
/* How the child ended, as wait() gives it. */
int wait_for(pid_t child);
void sleep_ms(long ms);
