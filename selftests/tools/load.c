// SPDX-License-Identifier: GPL-2.0
/* The benchmark's workloads that iperf3 and sockperf do not have. */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
	"usage: load serve ADDRESS [GROUP]\n"
	"       load exchange SIZE COUNT ADDRESS...\n"
	"            TCP requests and responses, with each peer in turn; prints the mean ns\n"
	"       load flood SIZE COUNT SEGMENTS ADDRESS\n"
	"            UDP writes, with UDP_SEGMENT and UDP_GRO; prints ns for each datagram received\n"
	"       load greet ADDRESS...\n"
	"            one UDP round trip with each; prints the median ns";

#define PORT		7200
#define MAX_SIZE	0x100000
#define MAX_PEERS	256
#define SOCKET_BUFFER	(8 << 20)
/* A flood asks for the count this often, which keeps it within the buffers. */
#define FLOOD_WINDOW	128
/* Enough for a driver to have opened its connections. */
#define WARM_UP_ROUNDS	48

static char buffer[MAX_SIZE];

static long must(long result, const char *what)
{
	if (result < 0)
		error(1, errno, "%s", what);
	return result;
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long number(const char *text, long most)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < 1 || value > most)
		error(2, 0, "'%s' is not from 1 to %ld", text, most);
	return value;
}

static struct sockaddr_in endpoint(const char *text)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };

	if (inet_pton(AF_INET, text, &address.sin_addr) != 1)
		error(2, 0, "'%s' is not an IPv4 address", text);
	return address;
}

static void set_option(int fd, int level, int name, int value)
{
	must(setsockopt(fd, level, name, &value, sizeof(value)), "setsockopt");
}

static int open_socket(int type)
{
	int fd = must(socket(AF_INET, type, 0), "socket");

	if (type == SOCK_STREAM)
		set_option(fd, SOL_TCP, TCP_NODELAY, 1);
	return fd;
}

static int bound_socket(int type, const char *text)
{
	struct sockaddr_in address = endpoint(text);
	int fd = open_socket(type);

	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	must(bind(fd, (void *)&address, sizeof(address)), text);
	return fd;
}

static bool receive_all(int fd, void *data, long size)
{
	return recv(fd, data, size, MSG_WAITALL) == size;
}

static void *answer_requests(void *argument)
{
	int fd = (long)argument;
	uint32_t size;

	if (receive_all(fd, &size, sizeof(size)) && ntohl(size) <= MAX_SIZE)
		while (receive_all(fd, buffer, ntohl(size)))
			send(fd, buffer, ntohl(size), MSG_NOSIGNAL);
	close(fd);
	return NULL;
}

/* One byte asks how many have come so far. GRO may join it to even-sized others. */
static void *count_datagrams(void *argument)
{
	int fd = (long)argument;
	uint64_t total = 0;

	set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BUFFER);
	set_option(fd, SOL_UDP, UDP_GRO, 1);
	for (;;) {
		struct sockaddr_in from;
		socklen_t len = sizeof(from);
		long size = must(recvfrom(fd, buffer, sizeof(buffer), 0, (void *)&from, &len),
				 "recvfrom");

		total += size & ~1;
		if (size & 1)
			sendto(fd, &total, sizeof(total), 0, (void *)&from, len);
	}
	return NULL;
}

static void start_thread(void *(*run)(void *), long fd)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, (void *)fd) || pthread_detach(thread))
		error(1, 0, "cannot start a thread");
}

static void serve(const char *address, const char *group)
{
	int fd;

	start_thread(count_datagrams, bound_socket(SOCK_DGRAM, address));
	if (group) {
		struct ip_mreq join = { endpoint(group).sin_addr, endpoint(address).sin_addr };

		fd = bound_socket(SOCK_DGRAM, group);
		must(setsockopt(fd, SOL_IP, IP_ADD_MEMBERSHIP, &join, sizeof(join)), group);
		start_thread(count_datagrams, fd);
	}

	fd = bound_socket(SOCK_STREAM, address);
	must(listen(fd, 16), "listen");
	for (;;)
		start_thread(answer_requests, must(accept(fd, NULL, NULL), "accept"));
}

static void exchange_rounds(const int *fds, int peers, long size, long count)
{
	for (long i = 0; i < count; i++)
		if (write(fds[i % peers], buffer, size) != size ||
		    !receive_all(fds[i % peers], buffer, size))
			error(1, errno, "the exchange broke off");
}

static long exchange(long size, long count, char **addresses, int peers)
{
	uint32_t header = htonl(size);
	int fds[MAX_PEERS];
	long start;

	for (int i = 0; i < peers; i++) {
		struct sockaddr_in address = endpoint(addresses[i]);

		fds[i] = open_socket(SOCK_STREAM);
		must(connect(fds[i], (void *)&address, sizeof(address)), addresses[i]);
		must(write(fds[i], &header, sizeof(header)), "write");
	}
	exchange_rounds(fds, peers, size, peers * (size > 16384 ? 4 : WARM_UP_ROUNDS));

	start = now();
	exchange_rounds(fds, peers, size, count);
	return (now() - start) / count;
}

static int open_asker(void)
{
	struct timeval patience = { .tv_usec = 200000 };
	int fd = open_socket(SOCK_DGRAM);

	must(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)), "timeout");
	return fd;
}

static uint64_t ask(int fd, const struct sockaddr_in *to)
{
	uint64_t total;

	for (int tries = 0; tries < 50; tries++) {
		must(sendto(fd, buffer, 1, 0, (void *)to, sizeof(*to)), "sendto");
		if (read(fd, &total, sizeof(total)) == sizeof(total))
			return total;
	}
	error(1, 0, "%s does not answer", inet_ntoa(to->sin_addr));
	return 0;
}

static long flood(long size, long count, long segments, const char *address)
{
	struct sockaddr_in to = endpoint(address);
	long start, every = FLOOD_WINDOW / segments;
	int fd = open_asker();
	uint64_t before, after;

	set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, SOCKET_BUFFER);
	set_option(fd, SOL_IP, IP_MULTICAST_LOOP, 0);
	if (segments > 1)
		set_option(fd, SOL_UDP, UDP_SEGMENT, size);
	before = ask(fd, &to);

	start = now();
	for (long i = 1; i <= count; i++) {
		must(sendto(fd, buffer, size * segments, 0, (void *)&to, sizeof(to)), "sendto");
		if (i % every == 0)
			ask(fd, &to);
	}
	after = ask(fd, &to);
	if (after == before)
		error(1, 0, "nothing arrived");
	return (now() - start) * size / (after - before);
}

static int compare(const void *a, const void *b)
{
	return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b);
}

static long greet(char **addresses, int peers)
{
	int fd = open_asker();
	long times[MAX_PEERS];

	for (int i = 0; i < peers; i++) {
		struct sockaddr_in to = endpoint(addresses[i]);
		long start = now();

		ask(fd, &to);
		times[i] = now() - start;
		usleep(10000);
	}
	qsort(times, peers, sizeof(*times), compare);
	return times[peers / 2];
}

int main(int argc, char **argv)
{
	const char *command = argc > 2 && argc < MAX_PEERS ? argv[1] : "";

	if (!strcmp(command, "serve"))
		serve(argv[2], argv[3]);
	else if (!strcmp(command, "exchange") && argc > 4)
		printf("%ld\n", exchange(number(argv[2], MAX_SIZE), number(argv[3], INT32_MAX),
					 argv + 4, argc - 4));
	else if (!strcmp(command, "flood") && argc == 6)
		printf("%ld\n", flood((number(argv[2], 8192) + 1) & ~1, number(argv[3], INT32_MAX),
				      number(argv[4], 64), argv[5]));
	else if (!strcmp(command, "greet"))
		printf("%ld\n", greet(argv + 2, argc - 2));
	else
		error(2, 0, "%s", usage);
	return 0;
}
