// SPDX-License-Identifier: GPL-2.0
/* Forking from popcornd. */

#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "popcornd/child.h"

static void close_all_but(int keep, int keep_too)
{
	const int kept[] = { MIN(keep, keep_too), MAX(keep, keep_too) };
	int next = STDERR_FILENO + 1;

	for (int i = 0; i < 2; i++) {
		if (kept[i] > next)
			close_range(next, kept[i] - 1, 0);
		next = MAX(next, kept[i] + 1);
	}
	close_range(next, ~0U, 0);
}

pid_t child_fork(int keep, int keep_too)
{
	pid_t pid = fork();
	sigset_t none;

	if (!pid) {
		close_all_but(keep, keep_too);
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
	}
	return pid;
}

pid_t child_fork_tied(int keep, int keep_too)
{
	pid_t parent = getpid();
	pid_t pid = child_fork(keep, keep_too);

	if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		raise(SIGKILL);
	return pid;
}
