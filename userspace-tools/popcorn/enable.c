// SPDX-License-Identifier: GPL-2.0
/* popcorn enable and disable: a drop-in that starts a service through "popcorn run". */

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/subprocess.h"
#include "popcorn/drop_in.h"
#include "popcorn/run_options.h"

#define START_ALONE "start-alone"
#define MAX_OPTIONS 64
/* Past the values that run's own table uses. */
#define OPTION_NOW 0x10000

static struct option enable_option_table[MAX_OPTIONS + 1] = {
	{ "now", no_argument, NULL, OPTION_NOW },
};

/**
 * struct request - the command line
 * @run: the arguments for "popcorn run", from "run" up to and including "--".
 */
struct request {
	const char *name;
	bool now;
	int nr_words;
	char **run;
};

/* Each of run's options gets its position as its value, so none needs naming here. */
static void inherit_options(void)
{
	for (int i = 1; i < MAX_OPTIONS && run_option_table[i - 1].name; i++) {
		struct option *option = &enable_option_table[i];

		*option = run_option_table[i - 1];
		/* No service starts unprotected unless something will restart it. */
		if (!strcmp(option->name, START_ALONE))
			option->name = "reprotect";
		if (option->val != 'h' && option->val != 'V')
			option->val = OPTION_NOW + i;
	}
}

/* Whether any word starts with @start. */
static bool has_word(const struct request *request, const char *start)
{
	for (int i = 0; i < request->nr_words; i++)
		if (!strncmp(request->run[i], start, strlen(start)))
			return true;
	return false;
}

static struct request parse_request(const struct command *command, int argc, char **argv)
{
	struct request request = { .nr_words = 1, .run = need(calloc(argc + 5, sizeof(char *))) };
	int value;

	request.run[0] = "run";
	while ((value = command_next_option(command, argc, argv)) != -1) {
		const struct option *option = &enable_option_table[value - OPTION_NOW];

		if (value == OPTION_NOW)
			request.now = true;
		else if (!strcmp(option->name, "reprotect"))
			request.run[request.nr_words++] = "--" START_ALONE;
		else if (option->has_arg && optarg)
			request.run[request.nr_words++] = format("--%s=%s", option->name, optarg);
		else
			request.run[request.nr_words++] = format("--%s", option->name);
	}
	if (argc - optind != 1)
		command_misused(command, "name one service");
	request.name = argv[optind];

	if (!has_word(&request, "--mvx") && !has_word(&request, "--switch") &&
	    !has_word(&request, "--isolate"))
		request.run[request.nr_words++] = "--mvx";
	if (has_word(&request, "--mvx") && !has_word(&request, "--on-divergence="))
		request.run[request.nr_words++] = "--on-divergence=contain";
	request.run[request.nr_words++] = "--";
	return request;
}

/* A mistake is reported now, and not when the service next starts. */
static void check_run_options(const struct request *request)
{
	if (has_word(request, "--" START_ALONE) && !has_word(request, "--on-peer-loss=continue"))
		command_misused(&enable_command, "--reprotect is for a service that may run without its peer: add --on-peer-loss continue");
	request->run[request->nr_words] = "CMD";
	optind = 0;
	run_options_parse(request->nr_words + 1, request->run);
}

static char *wrapper_for(const struct request *request)
{
	char *self = command_own_path(), *text;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));

	unit_write_word(out, self);
	free(self);
	for (int i = 0; i < request->nr_words; i++) {
		fputc(' ', out);
		unit_write_word(out, request->run[i]);
	}
	return need(fclose(out) ? NULL : text);
}

static void apply(const struct unit *unit, bool now, const char *verb, const char *state)
{
	const char *id = unit_property(unit, "Id");
	struct error error;

	if (!systemd_reload(&error))
		die(EXIT_FAILURE, "%s", error.text);
	if (!now)
		fprintf(stderr, "%s will be %s from its next start; \"systemctl restart %s\" does that now.\n",
			id, state, id);
	else if (spawn(ARGV("systemctl", verb, "--", id)))
		die(EXIT_FAILURE, "%s did not start; see \"journalctl -u %s\" and \"popcorn check\"", id, id);
}

static int enable_main(int argc, char **argv)
{
	static struct request request;
	static struct unit unit;
	struct error error;
	char *wrapper;

	inherit_options();
	request = parse_request(&enable_command, argc, argv);
	check_run_options(&request);
	wrapper = wrapper_for(&request);
	if (!drop_in_find_unit(&unit, request.name, &error) || !drop_in_write(&unit, wrapper, &error))
		die(EXIT_FAILURE, "%s", error.text);
	free(wrapper);
	apply(&unit, request.now, "restart", "protected");
	return EXIT_SUCCESS;
}

static int disable_main(int argc, char **argv)
{
	static struct request request;
	static struct unit unit;
	struct error error;
	char *path;

	request = parse_request(&disable_command, argc, argv);
	if (!unit_find(&unit, request.name, &error))
		die(EXIT_FAILURE, "%s", error.text);

	path = drop_in_path(unit_property(&unit, "Id"));
	if (!unlink(path)) {
		fprintf(stderr, "Removed %s.\n", path);
		rmdir(dirname(path));
	} else if (errno != ENOENT) {
		die(EXIT_FAILURE, "cannot remove %s: %m; run this as root", path);
	} else if (!strcmp(unit_property(&unit, "LoadState"), "not-found")) {
		die(EXIT_FAILURE, "%s is not installed; check the name", unit_property(&unit, "Id"));
	}
	free(path);
	apply(&unit, request.now, "try-restart", "unprotected");
	return EXIT_SUCCESS;
}

const struct command enable_command = {
	.name = "enable",
	.help = "Usage: popcorn enable UNIT [--now] [--reprotect] [OPTION]...\n"
		"\n"
		"Make systemd start the service UNIT through \"popcorn run\", and start it again\n"
		"if it is stopped by a divergence or a lost peer. OPTION is any option in\n"
		"\"popcorn run --help\"; if none chooses the protection, it is --mvx. The\n"
		"default of --on-divergence is contain.\n"
		"\n"
		"  --now        restart the service, so that it is protected at once\n"
		"  --reprotect  with --on-peer-loss continue: start even while the peer is away,\n"
		"               and restart an unprotected service once the peer is back\n",
	.options = enable_option_table,
	.usage_status = EXIT_USAGE,
	.main = enable_main,
};

const struct command disable_command = {
	.name = "disable",
	.help = "Usage: popcorn disable UNIT [--now]\n"
		"\n"
		"Undo \"popcorn enable\" for the service UNIT.\n"
		"\n"
		"  --now  restart the service, if it is running\n",
	.options = (const struct option[]){
		{ "now", no_argument, NULL, OPTION_NOW },
		COMMON_OPTIONS
	},
	.usage_status = EXIT_USAGE,
	.main = disable_main,
};
