// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: rx-latency FROM TO ADDRESS COUNT DELAY-FILE
 *
 * Sends small datagrams between two network namespaces, and prints the median
 * and 99th percentile of their one-way time in nanoseconds. The receiving
 * kernel stamps them, so the wait for a process to run is left out.
 *
 * With one CPU a datagram would always arrive in its sender's own turn. So each
 * gets a random interrupt delay, through the simulator's DELAY-FILE, which makes
 * it land anywhere in the other work. The delay is taken off again.
 */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define PORT		7100
#define DELAY_US	100
/* These open a connection, and wait for the kernel to start stamping. */
#define WARM_UP		100

static int must(int result, const char *what)
{
	if (result < 0)
		error(1, errno, "%s", what);
	return result;
}

static int open_socket(const char *namespace)
{
	char path[128];

	snprintf(path, sizeof(path), "/run/netns/%s", namespace);
	must(setns(must(open(path, O_RDONLY), path), CLONE_NEWNET), path);
	return must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
}

static long probe(int out, int in, int delay_file)
{
	long delay_us = DELAY_US + random() % DELAY_US;
	struct timespec sent, arrived;

	must(dprintf(delay_file, "%ld", delay_us), "delay");
	clock_gettime(CLOCK_REALTIME, &sent);
	must(write(out, &sent, sizeof(sent)), "write");
	/* Lets other work have the CPU while the datagram is on its way. */
	usleep(3 * DELAY_US);
	must(read(in, &sent, sizeof(sent)), "read");
	must(ioctl(in, SIOCGSTAMPNS, &arrived), "SIOCGSTAMPNS");
	return (arrived.tv_sec - sent.tv_sec) * 1000000000 +
	       arrived.tv_nsec - sent.tv_nsec - delay_us * 1000;
}

static int compare(const void *a, const void *b)
{
	return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	struct sched_param urgent = { .sched_priority = 1 };
	struct timeval patience = { .tv_sec = 5 };
	int count, in, out, delay_file;
	long *times;

	count = argc == 6 ? atoi(argv[4]) : 0;
	if (count < 1 || !inet_aton(argv[3], &address.sin_addr))
		error(2, 0, "usage: rx-latency FROM TO ADDRESS COUNT DELAY-FILE");
	times = calloc(count, sizeof(*times));
	must(times ? 0 : -1, "calloc");

	delay_file = must(open(argv[5], O_WRONLY), argv[5]);
	out = open_socket(argv[1]);
	in = open_socket(argv[2]);
	must(bind(in, (void *)&address, sizeof(address)), "bind");
	must(setsockopt(in, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)), "timeout");
	must(connect(out, (void *)&address, sizeof(address)), "connect");
	must(sched_setscheduler(0, SCHED_FIFO, &urgent), "sched_setscheduler");

	for (int i = 0; i < WARM_UP; i++)
		probe(out, in, delay_file);
	for (int i = 0; i < count; i++)
		times[i] = probe(out, in, delay_file);
	qsort(times, count, sizeof(*times), compare);
	printf("%ld %ld\n", times[count / 2], times[count * 99L / 100]);
	return 0;
}
