// SPDX-License-Identifier: MIT
/* <migrate.h> for a program that stays where it was started. */

#include <errno.h>

#include "boundary.h"
#include "syscall.h"

#define HOME 0

int current_nid(void)
{
	return HOME;
}

int node_available(int nid)
{
	return nid == HOME;
}

enum arch current_arch(void)
{
	return __popcorn_arch();
}

void migrate(int nid, void (*callback)(void *), void *arg)
{
	if (!node_available(nid))
		errno = EHOSTUNREACH;
}

void check_migrate(void (*callback)(void *), void *arg)
{
	__popcorn_syscall_point();
}
