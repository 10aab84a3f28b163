// SPDX-License-Identifier: MIT
/* <migrate.h>. A program that moves itself needs no launcher, as in Popcorn Linux. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boundary.h"
#include "syscall.h"

/* /proc/popcorn_peers has a line for each of at most 32 nodes. */
#define LONGEST_PEER_LINE 1024

/* What this node's list says, for a thread that is not being switched. */
struct listing {
	int this_node;
	bool is_online;
};

/* @text is " ADDRESS STATE ...". */
static bool is_online(const char *text)
{
	text = strchr(text + 1, ' ');
	return text && !strncmp(text, " online ", strlen(" online "));
}

static struct listing look_up(int nid)
{
	struct listing listing = {};
	char line[LONGEST_PEER_LINE], *rest;
	int error = errno;
	FILE *peers = fopen("/proc/popcorn_peers", "re");

	while (peers && fgets(line, sizeof(line), peers)) {
		long node = strtol(line + 1, &rest, 10);

		if (line[0] == '*')
			listing.this_node = (int)node;
		else if (node == nid && *rest == ' ')
			listing.is_online = is_online(rest);
	}
	if (peers)
		fclose(peers);
	errno = error;
	return listing;
}

static bool write_setting(const char *path, const char *value)
{
	long fd = __sys_open(path, O_WRONLY | O_CLOEXEC), written;

	if (fd < 0)
		return false;
	written = __syscall(SYS_write, fd, value, strlen(value));
	__syscall(SYS_close, fd);
	return written > 0;
}

/* With no trigger of the kernel's, the thread moves only when the program says so. */
static bool start_switching(void)
{
	return write_setting("/proc/self/popcorn/rate", "0") &&
	       write_setting("/proc/self/popcorn/mode", "switch");
}

int current_nid(void)
{
	struct popcorn_place place;

	return __popcorn_get_place(&place) ? place.node : look_up(-1).this_node;
}

int node_available(int nid)
{
	struct popcorn_place place;
	struct listing listing;

	if (__popcorn_get_place(&place))
		return nid == place.node || nid == place.other_node;
	listing = look_up(nid);
	return nid == listing.this_node || listing.is_online;
}

enum arch current_arch(void)
{
	return __popcorn_arch();
}

void migrate(int nid, void (*callback)(void *), void *arg)
{
	struct popcorn_place place;

	if (nid == current_nid())
		return;
	if (!node_available(nid) || (!__popcorn_get_place(&place) && !start_switching()) ||
	    __popcorn_wish(nid)) {
		errno = EHOSTUNREACH;
		return;
	}
	__popcorn_syscall_point();
	if (nid != current_nid())
		errno = EAGAIN;
	else if (callback)
		callback(arg);
}

void check_migrate(void (*callback)(void *), void *arg)
{
	enum arch before = __popcorn_arch();

	__popcorn_syscall_point();
	if (before != __popcorn_arch() && callback)
		callback(arg);
}
