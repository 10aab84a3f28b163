// SPDX-License-Identifier: GPL-2.0
/* Making the unprivileged processes that the module turns into followers. */

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "popcornd/child.h"
#include "popcornd/follower.h"
#include "popcornd/log.h"
#include "popcornd/oom.h"

#define FOLLOWER_MAX_FILES (1 << 20)
#define FOLLOWER_STACK (8 << 20)

bool follower_find_user(struct config *config, struct error *error)
{
	const struct passwd *user = getpwnam(FOLLOWER_USER);

	if (!user)
		return fail(error, "there is no user \"%s\" to run followers as; run \"useradd --system %s\"",
			    FOLLOWER_USER, FOLLOWER_USER);
	if (!user->pw_uid || !user->pw_gid)
		return fail(error, "the user \"%s\" has root's user or group id; give it ids of its own",
			    FOLLOWER_USER);
	config->follower_uid = user->pw_uid;
	config->follower_gid = user->pw_gid;
	return true;
}

/* Without CAP_SYS_RESOURCE, the hard limit is as far as it goes. */
static void set_limit(int resource, rlim_t soft, rlim_t hard)
{
	struct rlimit limit = { soft, hard };

	if (!setrlimit(resource, &limit) || getrlimit(resource, &limit))
		return;
	limit.rlim_cur = soft < limit.rlim_max ? soft : limit.rlim_max;
	setrlimit(resource, &limit);
}

/* A follower that met a limit which its leader did not would look like a divergence. */
static void lift_limits(void)
{
	static const int unlimited[] = {
		RLIMIT_AS,    RLIMIT_CPU,     RLIMIT_DATA,
		RLIMIT_FSIZE, RLIMIT_MEMLOCK, RLIMIT_NPROC, RLIMIT_SIGPENDING,
	};

	for (size_t i = 0; i < ARRAY_SIZE(unlimited); i++)
		set_limit(unlimited[i], RLIM_INFINITY, RLIM_INFINITY);
	set_limit(RLIMIT_NOFILE, FOLLOWER_MAX_FILES, FOLLOWER_MAX_FILES);
	/* An unlimited stack would change the layout of the address space. */
	set_limit(RLIMIT_STACK, FOLLOWER_STACK, RLIM_INFINITY);
	set_limit(RLIMIT_CORE, 0, 0);
}

/* The C library's sigaction() would skip the signals that it keeps for itself. */
static void reset_signals(void)
{
	static const uint64_t default_action[4];

	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
}

bool follower_drop_privileges(const struct config *config)
{
	uid_t uid = config->follower_uid;
	gid_t gid = config->follower_gid;
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	/* Until its exec the process holds the key, so other followers must not read it. */
	return !setgroups(0, NULL) && !setresgid(gid, gid, gid) &&
	       !prctl(PR_SET_DUMPABLE, 0) && !setresuid(uid, uid, uid) &&
	       !prctl(PR_SET_DUMPABLE, 0) && !syscall(SYS_capset, &header, none) &&
	       !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

static void become_follower(const struct config *config, int ticket)
{
	lift_limits();
	reset_signals();
	if (setsid() < 0 || chdir("/") || !oom_expose_self() || !follower_drop_privileges(config)) {
		log_line(LOG_ERR, "cannot make an unprivileged process for a follower: %m");
		return;
	}
	close_range(STDIN_FILENO, STDERR_FILENO, 0);
	/* The module reports a failure to the leader's node. */
	ioctl(ticket, POPCORN_IOC_REDEEM);
}

void follower_launch(const struct config *config, int daemon)
{
	int ticket = ioctl(daemon, POPCORN_IOC_TAKE_TICKET);
	pid_t pid;

	if (ticket < 0) {
		if (errno != EAGAIN)
			log_line(LOG_ERR, "cannot take a request for a follower: %m");
		return;
	}

	pid = child_fork(ticket, -1);
	if (!pid) {
		become_follower(config, ticket);
		_exit(POPCORN_EXIT_NO_START);
	}
	if (pid < 0)
		log_line(LOG_ERR, "cannot fork a follower: %m");
	close(ticket);
}
