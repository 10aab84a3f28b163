// SPDX-License-Identifier: GPL-2.0
/*
 * The drop-in that starts a service through "popcorn run". systemd cannot put a prefix on a
 * command, so the drop-in has a copy of each, and every start first brings those up to date.
 */

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/device.h"
#include "common/file.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/drop_in.h"

#define DIRECTORY "/etc/systemd/system/"
#define HEADER "# Written by \"popcorn enable\"."
#define REFRESH " refresh -- %n"
/* Long enough for a peer that is there to link at boot. */
#define BRIEF_WAIT_S "5"

/* A drop-in in the making. What @old has stays, so that no edit by hand is lost. */
struct draft {
	FILE *out;
	const char *old;
	const char *section;
};

char *drop_in_path(const char *id)
{
	return format(DIRECTORY "%s.d/" DROP_IN, id);
}

char **drop_in_services(void)
{
	glob_t found = {};
	char **ids;

	glob(DIRECTORY "*.service.d/" DROP_IN, 0, NULL, &found);
	ids = need(calloc(found.gl_pathc + 1, sizeof(*ids)));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *id = found.gl_pathv[i] + strlen(DIRECTORY);

		ids[i] = need(strndup(id, strlen(id) - strlen(".d/" DROP_IN)));
	}
	globfree(&found);
	return ids;
}

void drop_in_services_free(char **ids)
{
	for (char **id = ids; *id; id++)
		free(*id);
	free(ids);
}

char *drop_in_wrapper(const char *id)
{
	char *path = drop_in_path(id), *wrapper = NULL;
	struct unit own = {};
	struct error error;

	if (unit_read_file(&own, path, &error) && own.nr_commands)
		wrapper = unit_wrapper_of(own.commands[0]);
	unit_free(&own);
	free(path);
	return wrapper;
}

static bool is(const struct unit *unit, const char *key, const char *value)
{
	return !strcmp(unit_property(unit, key), value);
}

static bool refuse_unloaded(const struct unit *unit, struct error *error)
{
	const char *id = unit_property(unit, "Id"), *state = unit_property(unit, "LoadState");

	return fail(error, "%s is %s; see \"systemctl status %s\"", id,
		    strcmp(state, "not-found") ? state : "not installed", id);
}

static bool find_commands(struct unit *unit, struct error *error)
{
	const char *id = unit_property(unit, "Id");

	if (!is(unit, "LoadState", "loaded"))
		return refuse_unloaded(unit, error);
	if (is(unit, "Id", "popcornd.service"))
		return fail(error, "popcornd starts protection, so it cannot have any; name another service");
	if (!unit_read_commands(unit, DROP_IN, error))
		return false;
	return unit->nr_commands ||
	       fail(error, "%s has no ExecStart=; name the service that runs the program", id);
}

static bool is_overridden(const struct unit *unit)
{
	return strcmp(unit->origin, unit_property(unit, "FragmentPath")) != 0 &&
	       strcmp(basename(unit->origin), DROP_IN) > 0;
}

static bool refuse_override(const struct unit *unit, struct error *error)
{
	return fail(error, "%s would override the protection; give it a name that sorts before " DROP_IN,
		    unit->origin);
}

/* A file that systemd has not seen yet may change the command. */
static bool find_current(struct unit *unit, const char *name, struct error *error)
{
	if (!unit_find(unit, name, error))
		return false;
	if (is(unit, "LoadState", "loaded") && !is(unit, "NeedDaemonReload", "yes"))
		return true;
	unit_free(unit);
	return systemd_reload(error) && unit_find(unit, name, error);
}

bool drop_in_find_unit(struct unit *unit, const char *name, struct error *error)
{
	return find_current(unit, name, error) && find_commands(unit, error) &&
	       (!is_overridden(unit) || refuse_override(unit, error));
}

/* Adds @line, unless the old text has @mark. */
static void ensure(struct draft *draft, const char *section, const char *mark, const char *line)
{
	if (strstr(draft->old, mark))
		return;
	if (strcmp(draft->section, section) != 0)
		fprintf(draft->out, "%s[%s]\n", *draft->section ? "\n" : "", section);
	draft->section = section;
	fprintf(draft->out, "%s\n", line);
}

static void ensure_step(struct draft *draft, const char *prefix, const char *mark, const char *words)
{
	char *self = command_own_path(), *word = unit_word(self);
	char *line = format("ExecStartPre=%s%s%s%s", prefix, word, mark, words);

	ensure(draft, "Service", mark, line);
	free(line);
	free(word);
	free(self);
}

/* A job that diverged is not run again. */
static bool restarts(const struct unit *unit)
{
	return !is(unit, "Type", "oneshot");
}

static void ensure_start_limit(struct draft *draft, const struct unit *unit)
{
	/* A unit that reaches the limit is never restarted again; see systemd.unit(5). */
	if (restarts(unit))
		ensure(draft, "Unit", "\nStartLimitInterval", "StartLimitIntervalSec=0");
}

static void ensure_restart(struct draft *draft, const struct unit *unit)
{
	const char *own = unit->restart ?: "no";

	if (!restarts(unit))
		return;
	if (!strcmp(own, "on-success"))
		ensure(draft, "Service", "\nRestart=", "Restart=always");
	else if (strcmp(own, "always") != 0 && strcmp(own, "on-failure") != 0)
		ensure(draft, "Service", "\nRestart=", "Restart=on-failure");
	/* With no limit, systemd's own pace would be ten starts a second. */
	if (!unit->has_restart_delay)
		ensure(draft, "Service", "\nRestartSec=", "RestartSec=2");
}

static void ensure_device_access(struct draft *draft, const struct unit *unit)
{
	static const char bind[] = "BindReadOnlyPaths=" DEVICE_PATH;
	static const char allow[] = "DeviceAllow=" DEVICE_PATH " r";
	bool private = is(unit, "PrivateDevices", "yes");

	if (private)
		ensure(draft, "Service", bind, bind);
	/* In a unit that restricts nothing, this would shut out every other device. */
	if (private || !is(unit, "DevicePolicy", "auto") || unit->allows_devices)
		ensure(draft, "Service", allow, allow);
}

static char *commands_for(const struct unit *unit, const char *wrapper, struct error *error)
{
	bool ok = true;
	char *text;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));

	fputs("ExecStart=\n", out);
	for (unsigned int i = 0; ok && i < unit->nr_commands; i++) {
		fputs("ExecStart=", out);
		ok = unit_write_wrapped(out, unit->commands[i], wrapper, error);
		fputc('\n', out);
	}
	need(fclose(out) ? NULL : text);
	if (ok)
		return text;
	free(text);
	return NULL;
}

static char *new_text(const struct unit *unit, const char *wrapper, const char *commands)
{
	bool needs_peer = strstr(wrapper, " --mvx ") || strstr(wrapper, " --switch ");
	const char *daemon = needs_peer ? " popcornd.service" : "";
	bool reprotect = strstr(wrapper, " --start-alone ");
	char *text;
	size_t size;
	struct draft draft = { need(open_memstream(&text, &size)), "", "Unit" };

	fprintf(draft.out, HEADER " Each start copies ExecStart= here from the unit's other files.\n"
		"[Unit]\nWants=modprobe@popcorn.service%s%s\nAfter=modprobe@popcorn.service%s\n",
		daemon, reprotect ? " popcorn-reprotect.service" : "", daemon);
	ensure_start_limit(&draft, unit);
	ensure_step(&draft, "+", REFRESH, "");
	if (needs_peer)
		ensure_step(&draft, reprotect ? "-+" : "+", " wait",
			    reprotect ? " --timeout " BRIEF_WAIT_S : "");
	fputs(commands, draft.out);
	ensure_restart(&draft, unit);
	ensure_device_access(&draft, unit);
	return need(fclose(draft.out) ? NULL : text);
}

bool drop_in_write(const struct unit *unit, const char *wrapper, struct error *error)
{
	char *commands = commands_for(unit, wrapper, error), *path, *text;
	bool ok;

	if (!commands)
		return false;
	path = drop_in_path(unit_property(unit, "Id"));
	text = new_text(unit, wrapper, commands);
	ok = file_replace(path, text, 0644, error);
	if (ok)
		fprintf(stderr, "Wrote %s.\n", path);
	free(text);
	free(path);
	free(commands);
	return ok;
}

static char *refreshed_text(const struct unit *unit, const char *old, const char *commands)
{
	char *text;
	size_t size;
	struct draft draft = { need(open_memstream(&text, &size)), old, "" };

	unit_replace_commands(draft.out, old, commands);
	ensure_start_limit(&draft, unit);
	ensure_step(&draft, "+", REFRESH, "");
	ensure_restart(&draft, unit);
	ensure_device_access(&draft, unit);
	return need(fclose(draft.out) ? NULL : text);
}

static bool rewrite(const struct unit *unit, const char *path, const char *old,
		    const char *wrapper, struct error *error)
{
	char *commands = commands_for(unit, wrapper, error), *text;
	bool ok = true, stale;

	if (!commands)
		return false;
	text = refreshed_text(unit, old, commands);
	stale = strncmp(text, old, strlen(old)) != 0;
	if (strcmp(text, old) != 0) {
		ok = file_replace(path, text, 0644, error) && systemd_reload(error);
		if (ok)
			fprintf(stderr, "Updated %s%s.\n", path, stale ? " with the new ExecStart=" : "");
	}
	free(text);
	free(commands);
	/* With the right command, a service can start although /etc is read-only. */
	return ok || !stale;
}

static bool is_all_wrapped(const struct unit *unit)
{
	for (unsigned int i = 0; i < unit->nr_commands; i++) {
		char *wrapper = unit_wrapper_of(unit->commands[i]);

		if (!wrapper)
			return false;
		free(wrapper);
	}
	return true;
}

static bool refresh(struct unit *unit, struct error *error)
{
	static char old[UNIT_MAX_FILE_SIZE + 1];
	const char *id = unit_property(unit, "Id");
	char *path = drop_in_path(id), *wrapper = drop_in_wrapper(id);
	bool ok = true;

	if (!is(unit, "LoadState", "loaded"))
		ok = refuse_unloaded(unit, error);
	else if (!wrapper || text_read_file(path, old, sizeof(old)) < 0 ||
		 strncmp(old, HEADER, strlen(HEADER)) != 0)
		fprintf(stderr, "%s has no drop-in of \"popcorn enable\" to refresh.\n", id);
	else if (!find_commands(unit, error))
		ok = false;
	else if (is_overridden(unit))
		ok = is_all_wrapped(unit) || refuse_override(unit, error);
	else
		ok = rewrite(unit, path, old, wrapper, error);
	free(wrapper);
	free(path);
	return ok;
}

bool drop_in_refresh(const char *name, struct error *error)
{
	struct unit unit;
	bool ok;

	/* A service's own environment must not keep systemctl from working. */
	if (getenv("INVOCATION_ID") && (clearenv() || setenv("PATH", "/usr/bin:/bin", 1)))
		return fail(error, "cannot set PATH: %m; free some memory");
	ok = find_current(&unit, name, error) && refresh(&unit, error);
	unit_free(&unit);
	return ok;
}
