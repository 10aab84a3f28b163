// SPDX-License-Identifier: GPL-2.0
/* popcorn enable and disable: a drop-in that starts a service through "popcorn run". */

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/device.h"
#include "common/file.h"
#include "common/subprocess.h"
#include "popcorn/run_options.h"
#include "popcorn/systemd.h"

#define DROP_IN "popcorn.conf"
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
		if (option->val != 'h' && option->val != 'V')
			option->val = OPTION_NOW + i;
	}
}

static bool has_word(const struct request *request, const char *word)
{
	for (int i = 0; i < request->nr_words; i++)
		if (!strcmp(request->run[i], word))
			return true;
	return false;
}

static struct request parse_request(const struct command *command, int argc, char **argv)
{
	struct request request = { .nr_words = 1, .run = need(calloc(argc + 4, sizeof(char *))) };
	int value;

	request.run[0] = "run";
	while ((value = command_next_option(command, argc, argv)) != -1) {
		const struct option *option = &enable_option_table[value - OPTION_NOW];

		if (value == OPTION_NOW)
			request.now = true;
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
	request.run[request.nr_words++] = "--";
	return request;
}

/* A mistake is reported now, and not when the service next starts. */
static void check_run_options(const struct request *request)
{
	request->run[request->nr_words] = "CMD";
	optind = 0;
	run_options_parse(request->nr_words + 1, request->run);
}

static char *wrapper_for(const struct request *request, const char *self)
{
	char *text;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));

	unit_write_word(out, self);
	for (int i = 0; i < request->nr_words; i++) {
		fputc(' ', out);
		unit_write_word(out, request->run[i]);
	}
	return need(fclose(out) ? NULL : text);
}

static bool is(const struct unit *unit, const char *key, const char *value)
{
	return !strcmp(unit_property(unit, key), value);
}

static void write_restart(FILE *out, const struct unit *unit)
{
	/* A job that diverged is not run again. */
	if (is(unit, "Type", "oneshot") || is(unit, "Restart", "always") ||
	    is(unit, "Restart", "on-failure"))
		return;
	fprintf(out, "Restart=%s\n", is(unit, "Restart", "on-success") ? "always" : "on-failure");
	/* At systemd's own pace, a peer that is rebooting would use up the limit on starts. */
	fputs("RestartSec=2\n", out);
}

static void write_device_access(FILE *out, const struct unit *unit)
{
	bool private = is(unit, "PrivateDevices", "yes");

	if (private)
		fputs("BindReadOnlyPaths=" DEVICE_PATH "\n", out);
	/* In a unit that restricts nothing, this would shut out every other device. */
	if (private || !is(unit, "DevicePolicy", "auto") || !is(unit, "DeviceAllow", ""))
		fputs("DeviceAllow=" DEVICE_PATH " r\n", out);
}

static char *drop_in_for(const struct unit *unit, const struct request *request)
{
	bool needs_peer = has_word(request, "--mvx") || has_word(request, "--switch");
	char *self = command_own_path(), *wrapper = wrapper_for(request, self), *text;
	struct error error;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));

	fprintf(out, "# Written by \"popcorn enable\". Run that again if the service's ExecStart= changes.\n"
		"[Unit]\nWants=%1$s\nAfter=%1$s\n\n[Service]\n",
		needs_peer ? "modprobe@popcorn.service popcornd.service" : "modprobe@popcorn.service");
	if (needs_peer) {
		fputs("ExecStartPre=+", out);
		unit_write_word(out, self);
		fputs(" wait\n", out);
	}
	fputs("ExecStart=\n", out);
	for (unsigned int i = 0; i < unit->nr_commands; i++) {
		fputs("ExecStart=", out);
		if (!unit_write_wrapped(out, unit->commands[i], wrapper, &error))
			die(EXIT_FAILURE, "%s", error.text);
		fputc('\n', out);
	}
	write_restart(out, unit);
	write_device_access(out, unit);
	free(wrapper);
	free(self);
	return need(fclose(out) ? NULL : text);
}

static char *drop_in_path(const struct unit *unit)
{
	return format("/etc/systemd/system/%s.d/" DROP_IN, unit_property(unit, "Id"));
}

static void reload_units(void)
{
	if (spawn(ARGV("systemctl", "daemon-reload")))
		die(EXIT_FAILURE, "systemd did not read its files again; run \"systemctl daemon-reload\" as root");
}

static void apply(const struct unit *unit, bool now, const char *verb, const char *state)
{
	const char *id = unit_property(unit, "Id");

	reload_units();
	if (!now)
		fprintf(stderr, "%s will be %s from its next start; \"systemctl restart %s\" does that now.\n",
			id, state, id);
	else if (spawn(ARGV("systemctl", verb, "--", id)))
		die(EXIT_FAILURE, "%s did not start; see \"journalctl -u %s\" and \"popcorn check\"", id, id);
}

static void find_startable(struct unit *unit, const char *name)
{
	struct error error;

	if (!unit_find(unit, name, &error))
		die(EXIT_FAILURE, "%s", error.text);
	if (!is(unit, "LoadState", "loaded"))
		die(EXIT_FAILURE, "%s is %s; see \"systemctl status %s\"", unit_property(unit, "Id"),
		    is(unit, "LoadState", "not-found") ? "not installed" : unit_property(unit, "LoadState"),
		    name);
	if (is(unit, "Id", "popcornd.service"))
		die(EXIT_FAILURE, "popcornd starts protection, so it cannot have any; name another service");
	if (!unit_read_commands(unit, DROP_IN, &error))
		die(EXIT_FAILURE, "%s", error.text);
	if (!unit->nr_commands)
		die(EXIT_FAILURE, "%s has no ExecStart=; name the service that runs the program", name);
	if (!strcmp(unit->origin, unit_property(unit, "FragmentPath")) ||
	    strcmp(basename(unit->origin), DROP_IN) < 0)
		return;
	die(EXIT_FAILURE, "%s would override the protection; give it a name that sorts before " DROP_IN,
	    unit->origin);
}

static int enable_main(int argc, char **argv)
{
	static struct request request;
	static struct unit unit;
	struct error error;
	char *path, *text;

	inherit_options();
	request = parse_request(&enable_command, argc, argv);
	check_run_options(&request);
	/* A drop-in that systemd has not seen yet may change the command. */
	if (systemd_is_running())
		reload_units();
	find_startable(&unit, request.name);

	path = drop_in_path(&unit);
	text = drop_in_for(&unit, &request);
	if (!file_replace(path, text, 0644, &error))
		die(EXIT_FAILURE, "%s", error.text);
	fprintf(stderr, "Wrote %s.\n", path);
	free(text);
	free(path);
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

	path = drop_in_path(&unit);
	if (!unlink(path)) {
		fprintf(stderr, "Removed %s.\n", path);
		rmdir(dirname(path));
	} else if (errno != ENOENT) {
		die(EXIT_FAILURE, "cannot remove %s: %m; run this as root", path);
	} else if (is(&unit, "LoadState", "not-found")) {
		die(EXIT_FAILURE, "%s is not installed; check the name", unit_property(&unit, "Id"));
	}
	free(path);
	apply(&unit, request.now, "try-restart", "unprotected");
	return EXIT_SUCCESS;
}

const struct command enable_command = {
	.name = "enable",
	.help = "Usage: popcorn enable UNIT [--now] [OPTION]...\n"
		"\n"
		"Make systemd start the service UNIT through \"popcorn run\", and start it again\n"
		"if it is stopped by a divergence or a lost peer. OPTION is any option in\n"
		"\"popcorn run --help\"; if none chooses the protection, it is --mvx.\n"
		"\n"
		"  --now  restart the service, so that it is protected at once\n",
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
