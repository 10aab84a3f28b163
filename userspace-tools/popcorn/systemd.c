// SPDX-License-Identifier: GPL-2.0
/*
 * systemd reports a unit's commands only with their quotes gone and their
 * specifiers expanded, so they are read from its files: see systemd.syntax(7).
 */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/subprocess.h"
#include "common/text.h"
#include "popcorn/systemd.h"

#define PROPERTIES \
	"Id,LoadState,FragmentPath,DropInPaths,Type,PrivateDevices,DevicePolicy,NeedDaemonReload"
#define BLANKS " \t"
#define PREFIXES "@-:+!|"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=.,:/"

bool systemd_is_running(void)
{
	return !access("/run/systemd/system", F_OK);
}

bool systemd_reload(struct error *error)
{
	return !spawn(ARGV("systemctl", "daemon-reload")) ||
	       fail(error, "systemd did not read its files again; run \"systemctl daemon-reload\" as root");
}

void unit_free(struct unit *unit)
{
	while (unit->nr_commands)
		free(unit->commands[--unit->nr_commands]);
	free(unit->properties);
	free(unit->origin);
	free(unit->restart);
	*unit = (struct unit){};
}

const char *unit_property(const struct unit *unit, const char *key)
{
	size_t len = strlen(key);

	/* unit_find() has put a NUL after each line, and an empty line ends them. */
	for (const char *line = unit->properties; *line; line += strlen(line) + 1)
		if (!strncmp(line, key, len) && line[len] == '=')
			return line + len + 1;
	return "";
}

bool unit_find(struct unit *unit, const char *name, struct error *error)
{
	const char *suffix;
	int status;

	*unit = (struct unit){};
	if (!systemd_is_running())
		return fail(error, "systemd is not running here; put \"popcorn run\" in the service's start script instead");
	if (!*name || strpbrk(name, "*?[/"))
		return fail(error, "\"%s\" is not the name of a service; give one, like nginx.service", name);

	status = spawn_for_output(ARGV("systemctl", "show", "-p", PROPERTIES, "--", name),
				  &unit->properties);
	for (char *end = unit->properties; (end = strchr(end, '\n'));)
		*end++ = '\0';
	if (status)
		return fail(error, "systemctl cannot show %s (%s); name a service, or an instance of a template",
			    name, unit->properties);
	suffix = strrchr(unit_property(unit, "Id"), '.');
	if (!suffix || strcmp(suffix, ".service") != 0)
		return fail(error, "%s is not a service; name the service that it starts", name);
	return true;
}

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

static bool ends_in_lone_backslash(const char *line, size_t len)
{
	size_t count = 0;

	while (count < len && line[len - 1 - count] == '\\')
		count++;
	return count % 2;
}

/* Joins continued lines in place, and passes over comments, even among those. */
static char *next_line(char **rest)
{
	char *start = *rest, *end = start;

	while (*rest) {
		char *line = strsep(rest, "\n");
		size_t len = strcspn(line, "\r");
		char first = line[strspn(line, BLANKS)];

		if (first == '#' || first == ';')
			continue;
		end = (char *)memmove(end, line, len) + len;
		if (!ends_in_lone_backslash(start, end - start))
			break;
		end[-1] = ' ';
	}
	if (!start)
		return NULL;
	*end = '\0';
	return trim(start);
}

static bool add_command(struct unit *unit, const char *path, const char *value, struct error *error)
{
	free(unit->origin);
	unit->origin = need(strdup(path));
	while (!*value && unit->nr_commands)
		free(unit->commands[--unit->nr_commands]);
	if (unit->nr_commands == UNIT_MAX_COMMANDS)
		return fail(error, "%s has over %d commands; put them in a script", path, UNIT_MAX_COMMANDS);
	if (*value)
		unit->commands[unit->nr_commands++] = need(strdup(value));
	return true;
}

static bool take_setting(struct unit *unit, const char *path, const char *key, const char *value,
			 struct error *error)
{
	if (!strcmp(key, "ExecStart"))
		return add_command(unit, path, value, error);
	if (!strcmp(key, "Restart")) {
		free(unit->restart);
		unit->restart = need(strdup(value));
	} else if (!strcmp(key, "RestartSec")) {
		unit->has_restart_delay = true;
	} else if (!strcmp(key, "DeviceAllow")) {
		unit->allows_devices = *value;
	}
	return true;
}

bool unit_read_file(struct unit *unit, const char *path, struct error *error)
{
	static char text[UNIT_MAX_FILE_SIZE + 2];
	ssize_t len = text_read_file(path, text, sizeof(text));
	char *line, *rest = text;
	bool in_service = false;

	if (len < 0)
		return fail(error, "cannot read %s: %m; run \"systemctl daemon-reload\" as root", path);
	if (len > UNIT_MAX_FILE_SIZE)
		return fail(error, "%s is longer than %d bytes; shorten it", path, UNIT_MAX_FILE_SIZE);
	if (!strncmp(rest, UTF8_BOM, strlen(UTF8_BOM)))
		rest += strlen(UTF8_BOM);

	while ((line = next_line(&rest))) {
		const char *key = trim(strsep(&line, "="));

		if (key[0] == '[')
			in_service = !strcmp(key, "[Service]");
		else if (in_service && line && !take_setting(unit, path, key, trim(line), error))
			return false;
	}
	return true;
}

/* systemctl puts a path in double quotes if it has a backslash, as escaped names do. */
static char *unquote(char *word)
{
	char *to = word;

	if (word[0] != '"')
		return word;
	for (const char *from = word + 1; *from && *from != '"'; from++) {
		from += from[0] == '\\' && from[1];
		*to++ = *from;
	}
	*to = '\0';
	return word;
}

bool unit_read_commands(struct unit *unit, const char *skipped, struct error *error)
{
	char *paths = need(strdup(unit_property(unit, "DropInPaths"))), *rest;
	bool ok = unit_read_file(unit, unit_property(unit, "FragmentPath"), error);

	for (char *word = strtok_r(paths, " ", &rest); ok && word; word = strtok_r(NULL, " ", &rest)) {
		const char *path = unquote(word);

		if (strcmp(basename(path), skipped) != 0)
			ok = unit_read_file(unit, path, error);
	}
	free(paths);
	return ok;
}

void unit_write_word(FILE *out, const char *word)
{
	if (*word && !word[strspn(word, PLAIN)]) {
		fputs(word, out);
		return;
	}
	fputc('"', out);
	for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
		if (*c == '%' || *c == '$')
			fprintf(out, "%c%c", *c, *c);
		else if (*c == '"' || *c == '\\' || *c < ' ' || *c > '~')
			fprintf(out, "\\x%02x", *c);
		else
			fputc(*c, out);
	}
	fputc('"', out);
}

char *unit_word(const char *word)
{
	char *text;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));

	unit_write_word(out, word);
	return need(fclose(out) ? NULL : text);
}

static size_t word_length(const char *word)
{
	const char *c = word;
	char quote = '\0';

	for (; *c && (quote || !strchr(BLANKS, *c)); c++) {
		if (c[0] == '\\' && c[1])
			c++;
		else if (*c == quote)
			quote = '\0';
		else if (!quote && (*c == '"' || *c == '\''))
			quote = *c;
	}
	return c - word;
}

/* The prefixes move to the wrapper. They are inside the quotes, if the word has any. */
static bool write_program(FILE *out, const char *word, int len, const char *wrapper,
			  struct error *error)
{
	int quote = word[0] == '"' || word[0] == '\'';
	int prefixes = strspn(word + quote, PREFIXES);

	if (memchr(word + quote, '@', prefixes) || memchr(word + quote, '|', prefixes))
		return fail(error, "the prefix of %.*s has no equal in \"popcorn run\"; override ExecStart= without it, using \"systemctl edit\"",
			    len, word);
	fprintf(out, "%.*s%s %.*s%.*s", prefixes, word + quote, wrapper, quote, word,
		len - quote - prefixes, word + quote + prefixes);
	return true;
}

bool unit_write_wrapped(FILE *out, const char *command, const char *wrapper, struct error *error)
{
	bool first = true;

	while (*command) {
		int len = word_length(command), gap = strspn(command + len, BLANKS);

		if (!first)
			fwrite(command, 1, len, out);
		else if (!write_program(out, command, len, wrapper, error))
			return false;
		/* A lone semicolon starts another command. */
		first = len == 1 && command[0] == ';';
		fputs(gap ? " " : "", out);
		command += len + gap;
	}
	return true;
}

char *unit_wrapper_of(const char *command)
{
	const char *start = command + strspn(command, PREFIXES), *word = start;
	size_t len = word_length(word);

	if (!memmem(word, len, "popcorn", strlen("popcorn")))
		return NULL;
	for (int i = 1; *word; i++) {
		word += len + strspn(word + len, BLANKS);
		len = word_length(word);
		if (i == 1 && strncmp(word, "run ", strlen("run ")) != 0)
			return NULL;
		if (len == strlen("--") && !strncmp(word, "--", len))
			return need(strndup(start, word + len - start));
	}
	return NULL;
}

void unit_replace_commands(FILE *out, const char *text, const char *commands)
{
	bool continued = false, dropped = false;

	while (*text) {
		const char *key = text + strspn(text, BLANKS);
		size_t len = strcspn(text, "\n"), key_len = strcspn(key, "=\n" BLANKS);

		if (!continued)
			dropped = key_len == strlen("ExecStart") && !strncmp(key, "ExecStart", key_len);
		if (*key != '#' && *key != ';')
			continued = ends_in_lone_backslash(text, strcspn(text, "\r\n"));
		if (dropped) {
			fputs(commands, out);
			commands = "";
		} else {
			fprintf(out, "%.*s\n", (int)len, text);
		}
		text += len + !!text[len];
	}
}
