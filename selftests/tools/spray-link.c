// SPDX-License-Identifier: GPL-2.0
/* Sends one frame to each of COUNT made-up QPNs at an interface's own port. */

#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define FIRST_QPN 0x100000

int main(int argc, char **argv)
{
	/* The link address is longer than the structure's field for it. */
	struct sockaddr_storage storage;
	struct sockaddr_ll *to = (void *)&storage;
	unsigned char *address = (unsigned char *)&storage + offsetof(typeof(*to), sll_addr);
	int fd = socket(AF_PACKET, SOCK_DGRAM, 0);
	socklen_t len = sizeof(storage);
	char payload[32] = {};

	if (argc != 3)
		error(2, 0, "usage: spray-link INTERFACE COUNT");
	*to = (struct sockaddr_ll){ AF_PACKET, .sll_ifindex = if_nametoindex(argv[1]) };
	if (bind(fd, (void *)to, sizeof(*to)) || getsockname(fd, (void *)to, &len))
		error(1, errno, "%s", argv[1]);

	to->sll_protocol = htons(ETH_P_802_EX1);
	for (int qpn = FIRST_QPN; qpn < FIRST_QPN + atoi(argv[2]); qpn++) {
		address[1] = qpn >> 16;
		address[2] = qpn >> 8;
		address[3] = qpn;
		if (sendto(fd, payload, sizeof(payload), 0, (void *)to, len) < 0)
			error(1, errno, "sendto");
	}
	return 0;
}
