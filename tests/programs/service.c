// SPDX-License-Identifier: GPL-2.0
/*
 * A service for systemd to run: "service MODE LOG [WORD]...". With the mode "fork" it goes into
 * the background, and with "notify" it reports that it is ready. It writes its words to the file
 * LOG, and a line for each SIGHUP. On SIGUSR1 it writes an address there, which is a divergence.
 */

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void notify(const char *state)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", getenv("NOTIFY_SOCKET") ?: "");
	if (fd < 0 || sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "notify");
	close(fd);
}

int main(int argc, char **argv)
{
	sigset_t signals;
	int log, number;

	if (argc < 3)
		errx(2, "usage: service MODE LOG [WORD]...");
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	log = open(argv[2], O_WRONLY | O_CREAT | O_APPEND, 0644);
	if (log < 0)
		err(1, "%s", argv[2]);
	dprintf(log, "started");
	for (int i = 3; i < argc; i++)
		dprintf(log, " <%s>", argv[i]);
	dprintf(log, "\n");

	if (!strcmp(argv[1], "fork") && daemon(0, 0))
		err(1, "daemon");
	if (!strcmp(argv[1], "notify"))
		notify("READY=1");
	while (!sigwait(&signals, &number)) {
		if (number == SIGHUP)
			dprintf(log, "reloaded\n");
		else
			dprintf(log, "leaked %p\n", (void *)&signals);
	}
	return 1;
}
