// SPDX-License-Identifier: GPL-2.0
/*
 * Sends seeded data between network namespaces and verifies what arrives. One
 * process plays every end, so a test pays for one exec and needs no handshake.
 * Between two machines, -O and -R each play one end.
 */

#define _GNU_SOURCE
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
	"usage: xfer [OPTION]... FROM TO=ADDRESS...\n"
	"FROM and TO name network namespaces. ADDRESS may be a group or a broadcast.\n"
	"  -u           UDP, from one socket to all destinations (default: TCP)\n"
	"  -n COUNT     bytes (TCP) or datagrams (UDP) for each; 0: until SIGTERM\n"
	"  -t MS        stop sending after this time\n"
	"  -s MIN[-MAX] size of a write or a datagram\n"
	"  -r RATE      writes a second\n"
	"  -f FLOWS     run this many times over at once, each on the next CPU\n"
	"  -z           TCP: use sendfile\n"
	"  -g SEGMENTS  UDP: datagrams in one write, by UDP_SEGMENT\n"
	"  -G           UDP: receive with UDP_GRO\n"
	"  -w COUNT     UDP: datagrams under way (default 32; 0, no limit, with -l)\n"
	"  -l           UDP: loss and failed writes are no failure\n"
	"  -o           UDP: reordering is no failure\n"
	"  -b BYTES     send buffer\n"
	"  -i NAME      interface for multicast (default ib0)\n"
	"  -p PORT      the first flow's port at both ends (default: any)\n"
	"  -T MS        give up after this long without progress\n"
	"  -S SEED\n"
	"  -a           print a line for each stream as its first data arrives\n"
	"  -O           only send, UDP at 500 writes a second unless told; needs -p\n"
	"  -R           only receive: print a line when ready, then read -O's report\n";

/* A prime, so that misplaced data differs from what belongs there. */
#define PERIOD		262147
#define MAX_WRITE	262144
#define MAX_DATAGRAMS	0x1000000
#define MAX_SEGMENTS	128
#define RECEIVE_BUFFER	(16 << 20)
#define TICK_US		20000
#define US		1000000

struct header {
	uint32_t sequence;
	uint32_t length;
};

/* What one flow sends to one destination. */
struct stream {
	const char *name;
	struct sockaddr_storage address;
	socklen_t address_len;
	/* An earlier stream's writes reach this one too. */
	bool shares_group;
	int flow, in, out;
	/* The streams that this one's sending thread serves, itself first. */
	int served;
	pthread_t sender, receiver;

	_Atomic uint64_t sent, reached, finished_at;
	uint64_t received, corrupt, reordered, duplicates, coalesced;
	uint64_t send_errors, first_at, last_at, pause, send_pause;
	int error;
};

static struct {
	bool udp, sendfile, gro, lossy, unordered, only_send, only_receive, announce;
	long count, duration_ms, least, most, rate, flows, segments, window;
	long send_buffer, port, patience_ms, seed;
	const char *interface;
} opt = {
	.count = -1, .flows = 1, .segments = 1, .window = -1, .seed = 1,
	.interface = "ib0",
};

static uint64_t pattern[(PERIOD + MAX_WRITE) / sizeof(uint64_t) + 1];
static int pattern_file;
static uint64_t started_at;
static atomic_bool stopping;
static pthread_mutex_t progress_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

static long must(long result, const char *what)
{
	if (result < 0)
		error(2, errno, "%s", what);
	return result;
}

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	must(memory ? 0 : -1, "calloc");
	return memory;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * US + time.tv_nsec / 1000;
}

static struct timespec to_timespec(uint64_t us)
{
	return (struct timespec){ us / US, us % US * 1000 };
}

static uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return *state ^ *state >> 32;
}

static void make_pattern(void)
{
	uint64_t state = opt.seed;

	for (size_t i = 0; i <= PERIOD / sizeof(*pattern); i++)
		pattern[i] = next_random(&state);
	memcpy((char *)pattern + PERIOD, pattern, MAX_WRITE);
	if (opt.sendfile) {
		pattern_file = must(memfd_create("pattern", 0), "memfd_create");
		must(write(pattern_file, pattern, sizeof(pattern)), "write");
	}
}

static off_t pattern_offset(const struct stream *stream, uint64_t position)
{
	return (position * (opt.udp ? 4099 : 1) + stream->flow * 1009) % PERIOD;
}

static char *pattern_at(const struct stream *stream, uint64_t position)
{
	return (char *)pattern + pattern_offset(stream, position);
}

static void set_option(int fd, int level, int name, int value)
{
	must(setsockopt(fd, level, name, &value, sizeof(value)), "setsockopt");
}

static void set_timeout(int fd, int name, uint64_t us)
{
	struct timeval time = { us / US, us % US };

	must(setsockopt(fd, SOL_SOCKET, name, &time, sizeof(time)), "timeout");
}

static int open_socket(const char *namespace, int family)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "/run/netns/%.*s",
		 (int)strcspn(namespace, "="), namespace);
	fd = must(open(path, O_RDONLY), path);
	must(setns(fd, CLONE_NEWNET), path);
	close(fd);
	return must(socket(family, opt.udp ? SOCK_DGRAM : SOCK_STREAM, 0), "socket");
}

/* The port is at the same place in both families. */
static in_port_t *port_of(struct sockaddr_storage *address)
{
	return &((struct sockaddr_in *)address)->sin_port;
}

static in_port_t bind_port(int fd, const struct stream *stream, in_port_t port)
{
	struct sockaddr_storage any = { .ss_family = stream->address.ss_family };
	socklen_t len = stream->address_len;

	*port_of(&any) = port;
	if (port)
		set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	must(bind(fd, (void *)&any, len), "bind");
	must(getsockname(fd, (void *)&any, &len), "getsockname");
	return *port_of(&any);
}

static in_port_t flow_port(const struct stream *stream)
{
	return opt.port ? htons(opt.port + stream->flow) : 0;
}

static bool is_group(const struct stream *stream)
{
	const struct sockaddr_in6 *in6 = (void *)&stream->address;
	const struct sockaddr_in *in = (void *)&stream->address;

	return in->sin_family == AF_INET ? IN_MULTICAST(ntohl(in->sin_addr.s_addr)) :
					   IN6_IS_ADDR_MULTICAST(&in6->sin6_addr);
}

static void resolve(struct stream *stream)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *info;
	const char *address = strchr(stream->name, '=');

	if (!address || getaddrinfo(address + 1, NULL, &hints, &info))
		error(2, 0, "'%s' is not NAMESPACE=ADDRESS", stream->name);
	memcpy(&stream->address, info->ai_addr, info->ai_addrlen);
	stream->address_len = info->ai_addrlen;
	freeaddrinfo(info);
}

static void open_receiver(struct stream *stream, struct stream *first)
{
	in_port_t port = flow_port(stream);
	struct group_req group;
	int fd;

	resolve(stream);
	for (; opt.udp && first < stream; first++) {
		if (strcmp(strchr(first->name, '='), strchr(stream->name, '=')))
			continue;
		stream->shares_group = true;
		port = *port_of(&first->address);
	}

	*port_of(&stream->address) = port;
	if (opt.only_send)
		return;
	fd = open_socket(stream->name, stream->address.ss_family);
	stream->in = fd;
	*port_of(&stream->address) = bind_port(fd, stream, port);
	set_timeout(fd, SO_RCVTIMEO, opt.udp ? TICK_US : opt.patience_ms * 1000);
	if (!opt.udp) {
		must(listen(fd, 1), "listen");
		return;
	}
	set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, RECEIVE_BUFFER);
	set_option(fd, SOL_UDP, UDP_GRO, opt.gro);
	if (!is_group(stream))
		return;
	group = (struct group_req){ if_nametoindex(opt.interface), stream->address };
	must(setsockopt(fd, stream->address.ss_family == AF_INET ? SOL_IP : SOL_IPV6,
			MCAST_JOIN_GROUP, &group, sizeof(group)), "join");
}

static void open_sender(struct stream *stream, const char *namespace)
{
	int fd = open_socket(namespace, stream->address.ss_family);

	stream->out = fd;
	set_timeout(fd, SO_SNDTIMEO, opt.patience_ms * 1000);
	if (opt.send_buffer)
		set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, opt.send_buffer / 2);
	if (opt.port)
		bind_port(fd, stream, flow_port(stream));
	if (opt.udp)
		set_option(fd, SOL_SOCKET, SO_BROADCAST, 1);
	if (is_group(stream))
		must(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, opt.interface,
				strlen(opt.interface)), opt.interface);
}

static void move_to_cpu(const struct stream *stream)
{
	cpu_set_t cpus;

	if (opt.flows == 1)
		return;
	CPU_ZERO(&cpus);
	CPU_SET(stream->flow % sysconf(_SC_NPROCESSORS_ONLN), &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

static void note_longest(uint64_t *longest, uint64_t time)
{
	if (time > *longest)
		*longest = time;
}

static void note_arrival(struct stream *stream)
{
	uint64_t time = now();

	if (opt.announce && !stream->first_at)
		dprintf(STDOUT_FILENO, "arriving\n");
	if (stream->first_at)
		note_longest(&stream->pause, time - stream->last_at);
	else
		stream->first_at = time;
	stream->last_at = time;
}

static void receive_tcp(struct stream *stream, char *buffer)
{
	int fd = accept(stream->in, NULL, NULL);
	ssize_t len = -1;

	while (fd >= 0 && (len = read(fd, buffer, MAX_WRITE)) > 0) {
		note_arrival(stream);
		stream->corrupt += !!memcmp(buffer, pattern_at(stream, stream->received), len);
		stream->received += len;
	}
	if (len < 0)
		stream->error = errno;
}

/* Returns the datagram's length, since UDP_GRO delivers several in a row. */
static size_t check_datagram(struct stream *stream, const char *data, size_t len,
			     uint8_t *seen)
{
	struct header header;

	memcpy(&header, data, sizeof(header));
	if (header.length < sizeof(header) || header.length > len ||
	    (header.length < len && !opt.gro) || header.sequence >= MAX_DATAGRAMS ||
	    memcmp(data + sizeof(header), pattern_at(stream, header.sequence),
		   header.length - sizeof(header))) {
		stream->corrupt++;
		return len;
	}

	if (seen[header.sequence]) {
		stream->duplicates++;
		return header.length;
	}
	seen[header.sequence] = 1;
	stream->received++;
	stream->coalesced += header.length < len;
	if (header.sequence < stream->reached)
		stream->reordered++;
	else
		stream->reached = header.sequence + 1;
	return header.length;
}

static bool udp_is_over(const struct stream *stream)
{
	uint64_t since = stream->finished_at;

	if (!since)
		return false;
	note_longest(&since, stream->last_at);
	return stream->received >= stream->sent || now() - since > opt.patience_ms * 1000UL;
}

static void receive_udp(struct stream *stream, char *buffer)
{
	uint8_t *seen = allocate(MAX_DATAGRAMS);

	while (!udp_is_over(stream)) {
		ssize_t len = read(stream->in, buffer, MAX_WRITE);

		if (len < 0)
			continue;
		note_arrival(stream);
		for (ssize_t done = 0; done < len;)
			done += check_datagram(stream, buffer + done, len - done, seen);
		pthread_mutex_lock(&progress_lock);
		pthread_cond_broadcast(&progress);
		pthread_mutex_unlock(&progress_lock);
	}
	free(seen);
}

static void *receive(void *stream)
{
	char *buffer = allocate(MAX_WRITE);

	move_to_cpu(stream);
	(opt.udp ? receive_udp : receive_tcp)(stream, buffer);
	free(buffer);
	return NULL;
}

static bool write_tcp(struct stream *stream, size_t size)
{
	off_t offset = pattern_offset(stream, stream->sent);
	ssize_t len;

	if (opt.count && size > opt.count - stream->sent)
		size = opt.count - stream->sent;
	len = opt.sendfile ? sendfile(stream->out, pattern_file, &offset, size) :
			     write(stream->out, (char *)pattern + offset, size);
	if (len > 0)
		stream->sent += len;
	return len > 0;
}

static bool await_window(const struct stream *stream)
{
	struct timespec end = to_timespec(now() + opt.patience_ms * 1000);
	int err = 0;

	pthread_mutex_lock(&progress_lock);
	while (!err && stream->sent >= stream->reached + opt.window)
		err = pthread_cond_clockwait(&progress, &progress_lock, CLOCK_MONOTONIC, &end);
	pthread_mutex_unlock(&progress_lock);
	errno = err;
	return !err;
}

static bool write_udp(struct stream *stream, int fd, size_t size)
{
	struct header headers[MAX_SEGMENTS];
	struct iovec parts[2 * MAX_SEGMENTS];
	struct msghdr message = {
		.msg_name = &stream->address,
		.msg_namelen = stream->address_len,
		.msg_iov = parts,
	};

	if (opt.window && !await_window(stream))
		return false;
	for (int i = 0; i < opt.segments && stream->sent != (uint64_t)opt.count; i++) {
		headers[i] = (struct header){ stream->sent, size };
		parts[message.msg_iovlen++] = (struct iovec){ &headers[i], sizeof(*headers) };
		parts[message.msg_iovlen++] = (struct iovec){
			pattern_at(stream, stream->sent++), size - sizeof(*headers)
		};
	}
	if (stream->shares_group)
		return true;
	if (opt.segments > 1)
		set_option(fd, SOL_UDP, UDP_SEGMENT, size);
	if (sendmsg(fd, &message, 0) >= 0)
		return true;
	stream->send_errors++;
	return opt.lossy;
}

static bool has_more(const struct stream *stream)
{
	return !stopping && !stream->error &&
	       (!opt.count || stream->sent < (uint64_t)opt.count) &&
	       (!opt.duration_ms || now() - started_at < opt.duration_ms * 1000UL);
}

/* Never catches up after a delay, which would make a burst. */
static void pace(uint64_t *due)
{
	struct timespec time = to_timespec(*due);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
	*due += US / opt.rate;
	note_longest(due, now());
}

static void *send_all(void *argument)
{
	struct stream *first = argument, *end = first + first->served, *stream;
	uint64_t state = opt.seed + first->flow, due = now();

	move_to_cpu(first);
	if (!opt.udp && connect(first->out, (void *)&first->address, first->address_len))
		first->error = errno;

	while (has_more(first)) {
		size_t size = opt.least + next_random(&state) % (opt.most - opt.least + 1);

		if (opt.rate)
			pace(&due);
		for (stream = first; stream < end && !first->error; stream++) {
			uint64_t before = now();

			if (!(opt.udp ? write_udp(stream, first->out, size) :
					write_tcp(stream, size)))
				first->error = errno;
			note_longest(&stream->send_pause, now() - before);
		}
	}
	close(first->out);
	for (stream = first; stream < end; stream++)
		stream->finished_at = now();
	return NULL;
}

static bool report(const struct stream *stream)
{
	long lost = stream->sent - stream->received;

	printf("to=%.*s flow=%d sent=%lu received=%lu lost=%ld corrupt=%lu reordered=%lu ",
	       (int)strcspn(stream->name, "="), stream->name, stream->flow, stream->sent,
	       stream->received, lost, stream->corrupt, stream->reordered);
	printf("duplicates=%lu coalesced=%lu send_errors=%lu first_ms=%lu last_ms=%lu ",
	       stream->duplicates, stream->coalesced, stream->send_errors,
	       stream->first_at ? (stream->first_at - started_at) / 1000 : 0,
	       stream->first_at ? (stream->last_at - started_at) / 1000 : 0);
	printf("pause_ms=%lu send_pause_ms=%lu error=%s\n", stream->pause / 1000,
	       stream->send_pause / 1000, stream->error ? strerrorname_np(stream->error) : "none");

	if (opt.only_send)
		return !stream->error;
	return !stream->error && !stream->corrupt && !stream->duplicates &&
	       (opt.lossy || (stream->received && !lost)) &&
	       (opt.unordered || !stream->reordered);
}

static void read_senders_report(struct stream *stream)
{
	uint64_t sent;

	if (scanf(" to=%*s flow=%*d sent=%lu%*[^\n]", &sent) != 1)
		error(2, 0, "the sender gave no report");
	stream->sent = sent;
	stream->finished_at = now();
}

static long take_value(char **text)
{
	const char *start = *text;
	long value = strtol(start, text, 0);

	if (*text == start || value < 0 || (**text && **text != '-'))
		error(2, 0, "'%s' is not a number", start);
	return value;
}

static void read_options(int argc, char **argv)
{
	bool *flags[] = {
		['u'] = &opt.udp, ['z'] = &opt.sendfile, ['G'] = &opt.gro,
		['l'] = &opt.lossy, ['o'] = &opt.unordered, ['a'] = &opt.announce,
		['O'] = &opt.only_send, ['R'] = &opt.only_receive,
	};
	long *numbers[] = {
		['n'] = &opt.count, ['t'] = &opt.duration_ms, ['s'] = &opt.least,
		['r'] = &opt.rate, ['f'] = &opt.flows, ['g'] = &opt.segments,
		['w'] = &opt.window, ['b'] = &opt.send_buffer, ['p'] = &opt.port,
		['T'] = &opt.patience_ms, ['S'] = &opt.seed,
	};
	int key;

	while ((key = getopt(argc, argv, "uzGloaORn:t:s:r:f:g:w:b:p:T:S:i:")) != -1) {
		if (key == '?')
			error(2, 0, "%s", usage);
		else if (key == 'i')
			opt.interface = optarg;
		else if (flags[key])
			*flags[key] = true;
		else
			*numbers[key] = take_value(&optarg);
		if (key == 's')
			opt.most = *optarg++ == '-' ? take_value(&optarg) : opt.least;
	}
}

static void choose_defaults(void)
{
	if (opt.count < 0 && !opt.duration_ms)
		opt.count = opt.udp ? 200 : 2000000;
	if (opt.count <= 0)
		opt.count = opt.udp ? MAX_DATAGRAMS : 0;
	if (!opt.least) {
		opt.least = opt.udp ? sizeof(struct header) : 1;
		opt.most = opt.udp ? 1400 : 200000;
	}
	if (opt.window < 0)
		opt.window = opt.lossy ? 0 : 32;
	/* A sender on its own cannot see how far the receiver has come. */
	if (opt.only_send && opt.udp) {
		opt.window = 0;
		opt.rate = opt.rate ?: 500;
	}
	if (!opt.patience_ms)
		opt.patience_ms = opt.lossy ? 300 : 20000;
}

static bool options_are_valid(void)
{
	return opt.flows && opt.least <= opt.most && opt.most <= MAX_WRITE &&
	       opt.segments && opt.segments <= MAX_SEGMENTS &&
	       (!opt.udp || (opt.least >= (long)sizeof(struct header) &&
			     opt.count <= MAX_DATAGRAMS));
}

static void stop(int signal)
{
	stopping = true;
}

int main(int argc, char **argv)
{
	struct stream *streams, *stream, *end;
	int destinations, status = 0;
	sigset_t signals;

	read_options(argc, argv);
	choose_defaults();
	destinations = argc - optind - 1;
	if (destinations < 1 || !options_are_valid())
		error(2, 0, "%s", usage);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTERM, stop);
	make_pattern();

	streams = allocate(opt.flows * destinations * sizeof(*streams));
	end = streams + opt.flows * destinations;
	for (stream = streams; stream < end; stream++) {
		int destination = (stream - streams) % destinations;

		stream->flow = (stream - streams) / destinations;
		stream->name = argv[optind + 1 + destination];
		open_receiver(stream, stream - destination);
		if (opt.only_receive || (opt.udp && destination))
			continue;
		stream->served = opt.udp ? destinations : 1;
		open_sender(stream, argv[optind]);
	}

	/* Only this thread takes the signal, so that no write is interrupted. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	started_at = now();
	for (stream = streams; stream < end; stream++)
		if ((!opt.only_send && pthread_create(&stream->receiver, NULL, receive, stream)) ||
		    (stream->served && pthread_create(&stream->sender, NULL, send_all, stream)))
			error(2, 0, "cannot start a thread");
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	if (opt.only_receive && (puts("ready") < 0 || fflush(stdout)))
		error(2, errno, "standard output");

	for (stream = streams; stream < end; stream++) {
		if (stream->served)
			pthread_join(stream->sender, NULL);
		if (opt.only_receive)
			read_senders_report(stream);
		if (!opt.only_send)
			pthread_join(stream->receiver, NULL);
		status |= !report(stream);
	}
	return status;
}
