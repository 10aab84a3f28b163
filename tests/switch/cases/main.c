// SPDX-License-Identifier: GPL-2.0
#include "cases.h"

extern const struct test_case __start_cases[], __stop_cases[];

/* The lab has nodes 0 and 1. */
static int home;

static void go_to(int node)
{
	errno = 0;
	migrate(node, NULL, NULL);
	CHECK(errno != EHOSTUNREACH);
}

void go_away(void)
{
	go_to(!home);
}

void go_home(void)
{
	go_to(home);
}

void hop(void)
{
	go_to(!current_nid());
}

bool is_away(void)
{
	return current_nid() != home;
}

long status_of(const char *key)
{
	FILE *file = fopen("/proc/self/popcorn/status", "r");
	char line[128];
	long value = -1;

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, key, strlen(key)) && line[strlen(key)] == ':')
			value = strtol(line + strlen(key) + 1, NULL, 10);
	fclose(file);
	return value;
}

void *map_pages(size_t count, int flags)
{
	void *memory = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

int wait_for(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child);
	return status;
}

void sleep_ms(long ms)
{
	CHECK(!nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL));
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	home = (int)status_of("node");
	for (const struct test_case *each = __start_cases; each < __stop_cases; each++) {
		if (argc > 1 && !strcmp(argv[1], each->name)) {
			each->run(argv + 2);
			return 0;
		}
	}
	fputs("usage: cases NAME [ARG]...\n", stderr);
	return 2;
}
