// SPDX-License-Identifier: GPL-2.0
/*
 * separated JAIL: separates privileges as sshd does. The parent prints its child's pid, and
 * later how it ended. The child confines itself, says "confined" and echoes its input, but
 * tries to make a socket when that starts with '!'.
 */

#include <err.h>
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534
#define ON_CALL(name, action)					\
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),	\
	BPF_STMT(BPF_RET | BPF_K, action)

static void confine(const char *jail)
{
	static struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ON_CALL(openat, SECCOMP_RET_ERRNO | EACCES),
#ifdef SYS_open
		ON_CALL(open, SECCOMP_RET_ERRNO | EACCES),
#endif
		ON_CALL(read, SECCOMP_RET_ALLOW),
		ON_CALL(write, SECCOMP_RET_ALLOW),
		ON_CALL(exit_group, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(*code), code };
	struct rlimit none = {};

	if (chroot(jail) || chdir("/") || setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))
		err(1, "dropping privileges");
	if (setrlimit(RLIMIT_FSIZE, &none) || setrlimit(RLIMIT_NOFILE, &none) ||
	    setrlimit(RLIMIT_NPROC, &none))
		err(1, "setrlimit");
	/* Like sshd, it goes on without a word if these fail. */
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int serve(void)
{
	char line[80] = "confined\n";
	ssize_t len = 9;

	while (len > 0 && write(STDOUT_FILENO, line, len) == len) {
		len = read(STDIN_FILENO, line, sizeof(line));
		if (line[0] == '!')
			socket(AF_UNIX, SOCK_STREAM, 0);
	}
	return len != 0;
}

int main(int argc, char **argv)
{
	pid_t child;
	int status;

	if (argc != 2)
		errx(2, "usage: separated JAIL");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		confine(argv[1]);
		_exit(serve());
	}
	fprintf(stderr, "child %d\n", child);
	if (waitpid(child, &status, 0) != child)
		err(1, "waitpid");
	printf("%s %d\n", WIFEXITED(status) ? "exit" : "signal",
	       WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	return 0;
}
