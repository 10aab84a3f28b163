// SPDX-License-Identifier: GPL-2.0
/* What we add to musl from GNU and BSD. The output must be glibc's. */

#include "check.h"

#include <argp.h>
#include <error.h>
#include <fcntl.h>
#include <fts.h>
#include <obstack.h>
#include <sys/cdefs.h>
#include <sys/queue.h>
#include <sys/stat.h>

#define obstack_chunk_alloc	malloc
#define obstack_chunk_free	free

static error_t take_option(int key, char *value, struct argp_state *state)
{
	if (key != 'n' && key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	printf("%s %s\n", key == 'n' ? "option" : "word", value);
	return 0;
}

static void options(void)
{
	static const struct argp_option known[] = { { "number", 'n', "N", 0, "How many" }, { 0 } };
	static const struct argp parser = { known, take_option, "WORD" };
	char *words[] = { "app", "first", "--num=7", "-n8", "--", "-last", NULL };

	CHECK(!argp_parse(&parser, 6, words, 0, NULL, NULL));
	argp_help(&parser, stdout, ARGP_HELP_USAGE | ARGP_HELP_LONG, "app");
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	point();
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void tree(void)
{
	char top[] = "/tmp/fts-XXXXXX", *tops[] = { top, NULL };
	FTSENT *entry;
	FTS *walk;

	CHECK(mkdtemp(top) && !chdir(top) && !mkdir("b", 0700) && !symlink("nowhere", "a"));
	CHECK(!close(creat("b/c", 0600)) && !chdir("/"));
	walk = fts_open(tops, FTS_PHYSICAL, by_name);
	CHECK(walk);
	while ((entry = fts_read(walk))) {
		printf("%d %d %s\n", (int)entry->fts_level, entry->fts_info,
		       entry->fts_path + strlen(top));
		CHECK(entry->fts_info == FTS_D || !remove(entry->fts_accpath));
	}
	CHECK(!fts_close(walk) && access(top, F_OK));
}

static void growing(void)
{
	struct obstack stack;

	obstack_init(&stack);
	for (int i = 0; i < 5000; i++)
		obstack_grow(&stack, "ab", 2);
	obstack_1grow(&stack, 0);
	CHECK(strlen(obstack_finish(&stack)) == 10000);
	obstack_free(&stack, NULL);
}

static void messages(void)
{
	CHECK(dup2(STDOUT_FILENO, STDERR_FILENO) == STDERR_FILENO);
	program_invocation_name = "app";
	error(0, ENOENT, "number %d", 1);
	error_one_per_line = 1;
	for (int i = 0; i < 3; i++)
		error_at_line(0, 0, "file", 5 + i / 2, "number %d", i);
	printf("%u messages, [%s] [%s]\n", error_message_count, basename("a/b"), basename("a/"));
}

int main(void)
{
	options();
	tree();
	growing();
	messages();
	return 0;
}
