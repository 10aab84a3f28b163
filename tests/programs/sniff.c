// SPDX-License-Identifier: GPL-2.0
/* sniff INTERFACE: copy each packet that the interface carries to standard output. */

#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
	int fd = socket(AF_PACKET, SOCK_DGRAM, 0);
	static char packet[1 << 17];
	ssize_t len;

	if (argc != 2 || !(address.sll_ifindex = if_nametoindex(argv[1])))
		errx(2, "usage: sniff INTERFACE");
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ 16 << 20 }, sizeof(int)) ||
	    bind(fd, (void *)&address, sizeof(address)))
		err(1, "%s", argv[1]);
	fputs("listening\n", stderr);

	while ((len = read(fd, packet, sizeof(packet))) > 0)
		if (write(STDOUT_FILENO, packet, len) != len)
			err(1, "write");
	return 1;
}
