// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: witness CMD [ARG]...
 *
 * Runs CMD with a datagram socket as descriptor 3, then prints its exit status
 * and the traces that it left: "datagram", and each file here, if not an empty "file".
 */
#include <dirent.h>

#include "check.h"

int main(int argc, char **argv)
{
	struct dirent *entry;
	DIR *directory;
	pid_t child;
	int fds[2];
	char byte;

	OK(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, fds));
	child = OK(fork());
	if (!child) {
		OK(dup2(fds[1], 3));
		OK(execvp(argv[1], argv + 1));
	}
	printf("%d", exit_code(child));
	if (recv(fds[0], &byte, 1, MSG_DONTWAIT) >= 0)
		printf(" datagram");
	directory = opendir(".");
	TRUE(directory);
	while ((entry = readdir(directory))) {
		if (entry->d_name[0] == '.')
			continue;
		if (strcmp(entry->d_name, "file") != 0 || status_of("file").st_size)
			printf(" %s", entry->d_name);
	}
	printf("\n");
	return closedir(directory);
}
