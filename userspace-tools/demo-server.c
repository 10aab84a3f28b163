// SPDX-License-Identifier: GPL-2.0
/* For "make demo": a web server that counts its visitors, and says which ISA served each. */

#include <migrate.h>
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#define PORT 8002

int main(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	char request[1024];

	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 8))
		return 1;
	for (int visitor = 1;; visitor++) {
		int client = accept(listener, NULL, NULL);

		if (read(client, request, sizeof(request)) > 0)
			dprintf(client, "HTTP/1.0 200 OK\r\n\r\n%d:%s", visitor,
				current_arch() == ARCH_AARCH64 ? "ARM64" : "x86-64");
		close(client);
	}
}
