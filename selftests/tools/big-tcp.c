// SPDX-License-Identifier: GPL-2.0
/* Sets an interface's GSO and GRO limits. Debian 12's "ip" cannot, for IPv4. */

#include <errno.h>
#include <error.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/socket.h>

/* From Linux 6.3. Older kernels pass over them. */
#define GSO_IPV4_MAX_SIZE	63
#define GRO_IPV4_MAX_SIZE	64
#define LIMITS			4

int main(int argc, char **argv)
{
	static const int types[LIMITS] = {
		IFLA_GSO_MAX_SIZE, IFLA_GRO_MAX_SIZE, GSO_IPV4_MAX_SIZE, GRO_IPV4_MAX_SIZE
	};
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
		struct {
			struct rtattr header;
			__u32 value;
		} limits[LIMITS];
	} request = {
		.header.nlmsg_len = sizeof(request),
		.header.nlmsg_type = RTM_SETLINK,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK,
	};
	struct {
		struct nlmsghdr header;
		struct nlmsgerr result;
	} reply;
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);

	if (argc != 3)
		error(2, 0, "usage: big-tcp INTERFACE BYTES");
	request.link.ifi_index = if_nametoindex(argv[1]);
	for (int i = 0; i < LIMITS; i++) {
		request.limits[i].header = (struct rtattr){ sizeof(request.limits[i]), types[i] };
		request.limits[i].value = atoi(argv[2]);
	}
	if (send(fd, &request, sizeof(request), 0) < 0 || recv(fd, &reply, sizeof(reply), 0) < 0)
		error(1, errno, "netlink");
	if (reply.result.error)
		error(1, -reply.result.error, "%s", argv[1]);
	return 0;
}
