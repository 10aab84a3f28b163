// SPDX-License-Identifier: GPL-2.0
/*
 * A stray is a file that the leader has opened with no partner, and has kept open. To the
 * follower its number is unused, so a call that names it means two different things, however
 * equal it looks.
 */

#include <linux/socket.h>
#include <linux/string.h>

#include "mvx/tolerate/stray.h"
#include "syscall/rights.h"

bool mvx_is_stray(const struct mvx_strays *strays, int fd)
{
	for (int i = 0; i < strays->count; i++)
		if (strays->entries[i].fd == fd)
			return true;
	return false;
}

/* Returns false if there are too many. */
bool mvx_stray_add(struct mvx_strays *strays, int fd, bool closes_on_exec)
{
	if (strays->count == MVX_MAX_STRAYS)
		return false;
	strays->entries[strays->count].fd = fd;
	strays->entries[strays->count++].closes_on_exec = closes_on_exec;
	return true;
}

static void close_strays(struct mvx_strays *strays, struct sc_closing fds)
{
	for (int i = strays->count; i--;) {
		if (strays->entries[i].fd < fds.first || strays->entries[i].fd > fds.last)
			continue;
		if (fds.on_exec)
			strays->entries[i].closes_on_exec = true;
		else
			strays->entries[i] = strays->entries[--strays->count];
	}
}

void mvx_stray_remove(struct mvx_strays *strays, int fd)
{
	close_strays(strays, (struct sc_closing){ fd, fd });
}

void mvx_strays_exec(struct mvx_strays *strays)
{
	for (int i = strays->count; i--;)
		if (strays->entries[i].closes_on_exec)
			strays->entries[i] = strays->entries[--strays->count];
}

/* As in /proc/self/fd/5 and /dev/fd/5. */
static bool path_names(const struct mvx_strays *strays, const char *path)
{
	char number[sizeof("2147483647")];
	int fd;

	while ((path = strstr(path, "fd/"))) {
		path += strlen("fd/");
		strscpy(number, path, min(strcspn(path, "/") + 1, sizeof(number)));
		if (!kstrtoint(number, 10, &fd) && mvx_is_stray(strays, fd))
			return true;
	}
	return false;
}

static bool is_passed_stray(void *strays, int fd)
{
	return mvx_is_stray(strays, fd);
}

static bool names(struct mvx_strays *strays, const struct sc_call *call,
		  const struct sc_field *field)
{
	if (field->kind == SC_FD)
		return !(sc_replaces_fd(call) && field->arg) && mvx_is_stray(strays, field->value);
	if (field->kind == SC_PATH)
		return field->len && path_names(strays, field->data);
	return call->control.len && field->data == call->control.data &&
	       sc_visit_passed_fds(call, is_passed_stray, strays);
}

/* The variants agree on @point. Returns its field that names a stray, if it does not close it. */
const struct sc_field *mvx_strays_screen(struct mvx_strays *strays, const struct sc_call *call,
					 const struct mvx_point *point)
{
	if (likely(!strays->count) || point->fields != call->fields)
		return NULL;
	if (call->row->action == SC_DO_CLOSE)
		mvx_stray_remove(strays, call->args[0]);
	for (int i = 0; i < point->nr_fields; i++)
		if (names(strays, call, &point->fields[i]))
			return &point->fields[i];
	if (call->row->action == SC_DO_CLOSE_MANY)
		close_strays(strays, sc_closed_fds(call));
	return NULL;
}
