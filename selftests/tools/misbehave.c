// SPDX-License-Identifier: GPL-2.0
/* Plays a faulty peer of host 1 on the simulated subnet, through badpeer.ko. */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/minmax.h>
#include <net/if.h>
#include <netinet/udp.h>
#include <packet.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "misbehave/channel.h"
#include "misbehave/tap.h"
#include "misbehave/sender.h"
#include "misbehave/receiver.h"

static const char usage[] =
	"usage, in host 1's network namespace: misbehave ADAPTER LID LINK-ADDRESS STEP...\n"
	"  datagram, standard, express   send on a new QP of this transport\n"
	"  frame:N       a message of N bytes\n"
	"  start:N       begin a packet that claims N bytes\n"
	"  part:N        send its next N bytes, the link header included\n"
	"  honest:N      N random packets\n"
	"  lies:N        N whose express header is false\n"
	"  mutants:N     N with random damage\n"
	"  marker        one more, and wait until the host has it\n"
	"  by_datagram, by_standard, by_express   have the host send to a new QP\n"
	"  hear:N        have it send N packets, and check them\n"
	"  provoke:N     have it send N that nobody waits for\n"
	"  grant:N       send this immediate data\n"
	"  close         wait until the host closes the connection\n"
	"  times:N       repeat the steps up to \"end\"\n"
	"  hold          report now, and keep everything open until killed\n"
	"Settings, as NAME=N, for the steps after them:\n"
	"  seed, patience_ms, pkey\n"
	"  version, features, receive_size, max_packet   in the private data\n"
	"  hello_len     how much of that is sent\n"
	"  junk          random private data instead\n"
	"  unconfirmed   never confirm a reply\n"
	"  impatient     do not even wait for it\n"
	"  unreliable, two_paths   ask for UC, or for an alternate path\n"
	"  slow_path     claim that packets live for an hour\n"
	"  erratic       grant random limits and features\n"
	"The report counts:\n"
	"  accepted, rejected, unanswered, closed   connections\n"
	"  packets, failed   packets begun, and messages that were not taken\n"
	"  delivered     packets that the host's stack got as they were sent\n"
	"  altered       any others that it got\n"
	"  heard         writes of the host's that arrived whole\n"
	"  stale         anything of the host's with a byte that nobody meant\n";

static void report(void)
{
	tap_drain();
	printf("accepted=%u rejected=%u unanswered=%u closed=%u packets=%u failed=%u ",
	       accepted, rejected, unanswered, closed, packets, failed);
	printf("delivered=%u altered=%u heard=%u stale=%u\n", delivered, altered, heard, stale);
	fflush(stdout);
}

static void hold(u32 unused)
{
	report();
	close(tap);
	pause();
}

static void open_channel(u32 transport)
{
	if (transport == DATAGRAM)
		open_datagram(0);
	else
		dial(transport);
}

static void be_destination(u32 transport)
{
	if (transport == DATAGRAM)
		become_neighbour(0);
	else
		answer(transport);
}

static const struct step {
	const char *name;
	void (*run)(u32 argument);
	u32 argument;
	u32 *setting;
} steps[] = {
	{ "datagram", .run = open_channel, .argument = DATAGRAM },
	{ "standard", .run = open_channel, .argument = STANDARD },
	{ "express", .run = open_channel, .argument = EXPRESS },
	{ "by_datagram", .run = be_destination, .argument = DATAGRAM },
	{ "by_standard", .run = be_destination, .argument = STANDARD },
	{ "by_express", .run = be_destination, .argument = EXPRESS },
	{ "frame", .run = send_frame },
	{ "start", .run = send_start },
	{ "part", .run = send_part },
	{ "honest", .run = send_honest },
	{ "lies", .run = send_lies },
	{ "mutants", .run = send_mutants },
	{ "marker", .run = send_marker },
	{ "hear", .run = hear },
	{ "provoke", .run = provoke },
	{ "grant", .run = grant },
	{ "close", .run = await_close },
	{ "hold", .run = hold },
	{ "seed", .setting = &seed },
	{ "patience_ms", .setting = &patience_ms },
	{ "pkey", .setting = &pkey },
	{ "erratic", .setting = &erratic },
	{ "version", .setting = &version },
	{ "features", .setting = &features },
	{ "receive_size", .setting = &receive_size },
	{ "max_packet", .setting = &max_packet },
	{ "hello_len", .setting = &hello_len },
	{ "junk", .setting = &junk },
	{ "unconfirmed", .setting = &unconfirmed },
	{ "unreliable", .setting = &unreliable },
	{ "two_paths", .setting = &two_paths },
	{ "slow_path", .setting = &slow_path },
	{ "impatient", .setting = &impatient },
};

static bool is_named(const char *word, const char *name)
{
	return strcspn(word, ":=") == strlen(name) && !strncmp(word, name, strlen(name));
}

static u32 number_in(const char *word, u32 otherwise)
{
	const char *sign = strpbrk(word, ":=");
	char *end;
	u32 value;

	if (!sign)
		return otherwise;
	value = strtoul(sign + 1, &end, 0);
	if (*end || end == sign + 1)
		error(2, 0, "'%s' has no number", word);
	return value;
}

static void take_step(const char *word)
{
	for (const struct step *step = steps; step < steps + COUNT_OF(steps); step++) {
		if (!is_named(word, step->name))
			continue;
		if (step->run)
			step->run(number_in(word, step->argument));
		else
			*step->setting = number_in(word, 1);
		if (step->setting == &seed)
			random_state = seed;
		return;
	}
	error(2, 0, "no step '%s'\n%s", word, usage);
}

/* Returns where it stopped: at "end", or after the last word. */
static char **take_steps(char **words)
{
	for (; *words && strcmp(*words, "end"); words++) {
		char **first = words + 1;

		if (!is_named(*words, "times")) {
			take_step(*words);
			continue;
		}
		for (u32 left = number_in(*words, 1) ?: 1; left; left--)
			words = take_steps(first);
		if (!*words)
			break;
	}
	return words;
}

static void aim(const char *lid, const char *text)
{
	struct ibduo_addr addr;

	if (strlen(text) != 3 * sizeof(addr) - 1)
		error(2, 0, "'%s' is not a link address", text);
	for (size_t i = 0; i < sizeof(addr); i++)
		((u8 *)&addr)[i] = strtoul(text + 3 * i, NULL, 16);
	target.lid = strtoul(lid, NULL, 0);
	target.qpn = ibduo_addr_qpn(&addr);
	memcpy(target.gid, addr.gid, sizeof(target.gid));
}

int main(int argc, char **argv)
{
	if (argc < 5)
		error(2, 0, "%s", usage);
	snprintf(adapter_file, sizeof(adapter_file), "/sys/kernel/debug/badpeer/%s", argv[1]);
	aim(argv[2], argv[3]);
	random_state = seed;
	tap_open();
	if (*take_steps(argv + 4))
		error(2, 0, "'end' without 'times'");
	report();
	return 0;
}
