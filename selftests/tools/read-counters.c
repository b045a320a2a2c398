// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what "ethtool -S" would, as the body of a bash array, and adds the sum
 * of the drops. Under emulation this takes a third of the time.
 */

#define _GNU_SOURCE
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

static void *ask(const char *interface, void *question, __u32 command)
{
	struct ifreq request = { .ifr_data = question };

	if (!question)
		error(1, errno, "calloc");
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	*(__u32 *)question = command;
	if (ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCETHTOOL, &request))
		error(1, errno, "%s", interface);
	return question;
}

int main(int argc, char **argv)
{
	struct ethtool_drvinfo driver = {};
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;
	__u64 drops = 0;

	if (argc != 3)
		error(2, 0, "usage: read-counters NAMESPACE-FILE INTERFACE");
	if (setns(open(argv[1], O_RDONLY), CLONE_NEWNET))
		error(1, errno, "%s", argv[1]);

	ask(argv[2], &driver, ETHTOOL_GDRVINFO);
	values = ask(argv[2], calloc(1, sizeof(*values) + driver.n_stats * sizeof(__u64)),
		     ETHTOOL_GSTATS);
	names = calloc(1, sizeof(*names) + driver.n_stats * ETH_GSTRING_LEN);
	if (names)
		names->string_set = ETH_SS_STATS;
	ask(argv[2], names, ETHTOOL_GSTRINGS);

	for (__u32 i = 0; i < driver.n_stats; i++) {
		const char *name = (char *)names->data + i * ETH_GSTRING_LEN;

		printf("[%.*s]=%llu ", ETH_GSTRING_LEN, name, values->data[i]);
		if (!strncmp(name + 1, "x_drop_", strlen("x_drop_")))
			drops += values->data[i];
	}
	printf("[drops]=%llu\n", drops);
	return 0;
}
