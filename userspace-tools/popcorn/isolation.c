// SPDX-License-Identifier: GPL-2.0
/* popcorn check --isolation: puts /proc/PID/popcorn/audit into words. */

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/device.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/event_stream.h"
#include "popcorn/isolation.h"
#include "popcorn/process.h"

/* Returns the number of problems. */
static PRINTF(3, 4) int report(bool ok, const char *subject, const char *fmt, ...)
{
	va_list args;

	printf("%-4s  %s: ", ok ? "ok" : "FAIL", subject);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	return !ok;
}

static long count(const struct json_object *audit, const char *key)
{
	struct json_object *value;

	if (!json_object_object_get_ex(audit, key, &value))
		die(EXIT_FAILURE, "the audit has no \"%s\"; install the tools that match the module",
		    key);
	return json_object_get_int64(value);
}

static struct json_object *read_audit(pid_t pid)
{
	struct json_object *audit = process_read(pid, "popcorn/audit");
	struct popcorn_info info;
	struct error error;
	int err = errno;

	if (audit)
		return audit;
	if (err == EPERM || err == EACCES)
		die(EXIT_FAILURE, "only an administrator may audit page frames; run this as root");
	if (device_open(&info, &error) < 0)
		die(EXIT_FAILURE, "%s", error.text);
	if (err == ENOENT && access("/proc/self/popcorn/audit", F_OK))
		die(EXIT_FAILURE, "the module has no isolation; build it with CONFIG_POPCORN_ISOLATE");
	if (err == ENOENT || err == ESRCH)
		die(EXIT_FAILURE, "there is no process %d with memory of its own; \"popcorn status\" lists the isolated ones",
		    pid);
	die(EXIT_FAILURE, "cannot audit process %d: %s; try again", pid, strerror(err));
}

int isolation_check(const char *pid_text)
{
	long foreign, unguarded, mixed, movable;
	struct json_object *audit;
	unsigned long pid;
	int problems = 0;
	bool isolated;

	if (!text_to_number(pid_text, INT_MAX, &pid) || !pid)
		command_misused(&check_command, "\"%s\" is not a process id", pid_text);
	audit = read_audit((pid_t)pid);
	isolated = !strcmp(json_text(audit, "isolated"), "yes");
	foreign = count(audit, "foreign");
	unguarded = count(audit, "unguarded");
	mixed = count(audit, "mixed");
	movable = count(audit, "movable");

	problems += report(isolated, "process", "%ld private pages and %ld page tables%s",
			   count(audit, "data_pages"), count(audit, "table_pages"),
			   isolated ? "" : " in ordinary memory; start it with \"popcorn run --isolate\"");
	problems += report(!foreign && !unguarded, "neighbours",
			   "within %ld KiB of them, %ld pages are in other hands and %ld are free to take",
			   count(audit, "guard_width_kib"), foreign, unguarded);
	problems += report(!mixed, "page tables",
			   "%ld pages of its data and its tables are that close to each other", mixed);
	problems += report(!movable, "residence", "%ld pages can be swapped or moved", movable);

	puts(problems ? "Not isolated." : "Isolated.");
	json_object_put(audit);
	return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}
