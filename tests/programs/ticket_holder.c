// SPDX-License-Identifier: GPL-2.0
/*
 * Stand in for popcornd: take one ticket, try to redeem it with each kind of
 * privilege left, print what the module says, and drop the ticket.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/popcorn.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

static void redeem_keeping(int ticket, const char *kept)
{
	const gid_t group = NOBODY;

	if (fork()) {
		wait(NULL);
		return;
	}
	if (setgroups(!strcmp(kept, "groups"), &group) ||
	    setresgid(NOBODY, NOBODY, strcmp(kept, "gid") ? NOBODY : 0) ||
	    prctl(PR_SET_KEEPCAPS, !strcmp(kept, "capabilities")) ||
	    setresuid(NOBODY, NOBODY, strcmp(kept, "uid") ? NOBODY : 0) ||
	    (strcmp(kept, "new-privileges") != 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
		err(1, "dropping privileges");
	ioctl(ticket, POPCORN_IOC_REDEEM);
	printf("%s: %s\n", kept, strerrorname_np(errno));
	fflush(stdout);
	_exit(0);
}

int main(void)
{
	static const char *const privileges[] = { "uid", "gid", "groups", "capabilities", "new-privileges" };
	struct pollfd daemon = { .events = POLLIN };
	int ticket;

	daemon.fd = ioctl(open("/dev/popcorn", O_RDONLY), POPCORN_IOC_BE_DAEMON);
	if (daemon.fd < 0)
		err(1, "POPCORN_IOC_BE_DAEMON");
	fputs("waiting\n", stderr);
	poll(&daemon, 1, -1);
	ticket = ioctl(daemon.fd, POPCORN_IOC_TAKE_TICKET);
	if (ticket < 0)
		err(1, "POPCORN_IOC_TAKE_TICKET");

	for (size_t i = 0; i < sizeof(privileges) / sizeof(*privileges); i++)
		redeem_keeping(ticket, privileges[i]);
	/* A ticket that is held to the end would wait for the next daemon. */
	return close(ticket);
}
