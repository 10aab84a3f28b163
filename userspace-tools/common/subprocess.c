// SPDX-License-Identifier: GPL-2.0
/* Running another program, without a shell. */

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "common/subprocess.h"
#include "common/text.h"

static pid_t start(const char *const argv[], const posix_spawn_file_actions_t *actions)
{
	pid_t pid;

	/* If whoever started us ignores it, there is no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	return posix_spawnp(&pid, argv[0], actions, NULL, (char *const *)argv, environ) ? -1 : pid;
}

static int finish(pid_t pid)
{
	int status;

	if (pid < 0 || waitpid(pid, &status, 0) != pid || !WIFEXITED(status))
		return -1;
	return WEXITSTATUS(status);
}

int spawn(const char *const argv[])
{
	return finish(start(argv, NULL));
}

int spawn_for_output(const char *const argv[], char **output)
{
	posix_spawn_file_actions_t actions;
	pid_t pid = -1;
	int ends[2];

	*output = need(calloc(1, SPAWN_MAX_OUTPUT + 1));
	if (pipe2(ends, O_CLOEXEC))
		return -1;
	posix_spawn_file_actions_init(&actions);
	if (!posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO))
		pid = start(argv, &actions);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	text_read(ends[0], *output, SPAWN_MAX_OUTPUT + 1);
	close(ends[0]);
	return finish(pid);
}
