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
	"Id,LoadState,FragmentPath,DropInPaths,Type,Restart,PrivateDevices,DevicePolicy,DeviceAllow"
#define UNIT_MAX_FILE_SIZE (1 << 20)
#define BLANKS " \t"
#define PREFIXES "@-:+!|"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=.,:/"

bool systemd_is_running(void)
{
	return !access("/run/systemd/system", F_OK);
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

static bool read_file(struct unit *unit, const char *path, struct error *error)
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
		else if (in_service && line && !strcmp(key, "ExecStart") &&
			 !add_command(unit, path, trim(line), error))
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
	bool ok = read_file(unit, unit_property(unit, "FragmentPath"), error);

	for (char *word = strtok_r(paths, " ", &rest); ok && word; word = strtok_r(NULL, " ", &rest)) {
		const char *path = unquote(word);

		if (strcmp(basename(path), skipped) != 0)
			ok = read_file(unit, path, error);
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
