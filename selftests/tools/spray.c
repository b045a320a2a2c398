// SPDX-License-Identifier: GPL-2.0
/*
 * Sends small UDP packets to consecutive IPv4 addresses in turn, and prints the
 * nanoseconds that each took.
 */

#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DISCARD_PORT 9

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(DISCARD_PORT) };
	int peers = argc == 4 ? atoi(argv[2]) : 0, packets = argc == 4 ? atoi(argv[3]) : 0;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	char payload[64] = {};
	struct in_addr first;
	long long start;

	if (peers < 1 || packets < 1 || !inet_aton(argv[1], &first))
		error(2, 0, "usage: spray FIRST-ADDRESS PEERS PACKETS");

	start = now();
	for (int i = 0; i < packets; i++) {
		to.sin_addr.s_addr = htonl(ntohl(first.s_addr) + i % peers);
		if (sendto(fd, payload, sizeof(payload), 0, (void *)&to, sizeof(to)) < 0)
			error(1, errno, "%s", inet_ntoa(to.sin_addr));
	}
	printf("%lld\n", (now() - start) / packets);
	return 0;
}
