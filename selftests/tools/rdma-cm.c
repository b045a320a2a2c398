// SPDX-License-Identifier: GPL-2.0
/*
 * Makes connections through the kernel's rdma_cm:
 *
 *	rdma-cm listen ADDRESS	  prints "listening", and accepts until it is killed
 *	rdma-cm connect ADDRESS	  prints the two ends, or why there is no connection
 *
 * An end is printed as "GID/P_Key". librdmacm takes only adapters that have
 * user verbs, so this speaks to rdma_ucm itself. The handshake needs no QP.
 */

#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <arpa/inet.h>
#include <rdma/rdma_user_cm.h>

#define PORT		"7471"
#define TIMEOUT_MS	10000
#define QP_TYPE_RC	2
#define END_LEN		64

/* The kernel's enum rdma_cm_event_type is ABI, but in no exported header. */
enum event {
	ADDR_RESOLVED = 0,
	ROUTE_RESOLVED = 2,
	CONNECT_REQUEST = 4,
	CONNECT_RESPONSE = 5,
	REJECTED = 8,
	ESTABLISHED = 9,
	DISCONNECTED = 10,
};

static int channel;

static void command(const char *name, __u32 number, const void *in, __u16 in_len, __u16 out_len)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		char body[512];
	} message = { .header = { .cmd = number, .in = in_len, .out = out_len } };

	memcpy(message.body, in, in_len);
	if (write(channel, &message, sizeof(message.header) + in_len) < 0)
		err(1, "%s", name);
}

#define COMMAND(name, in, out_len) \
	command(#name, RDMA_USER_CM_CMD_##name, &(in), sizeof(in), out_len)

static struct rdma_ucm_event_resp next_event(void)
{
	struct rdma_ucm_event_resp event = {};
	struct rdma_ucm_get_event get = { .response = (uintptr_t)&event };

	COMMAND(GET_EVENT, get, sizeof(event));
	return event;
}

static struct rdma_ucm_event_resp expect_event(enum event wanted)
{
	struct rdma_ucm_event_resp event = next_event();

	if (event.event == REJECTED)
		errx(1, "rejected, reason %u", event.status);
	if (event.event != wanted)
		errx(1, "event %u with status %d in place of event %u", event.event,
		     (int)event.status, wanted);
	return event;
}

static __u32 create_id(void)
{
	struct rdma_ucm_create_id_resp created = {};
	struct rdma_ucm_create_id create = {
		.uid = 1,
		.response = (uintptr_t)&created,
		.ps = RDMA_PS_TCP,
		.qp_type = QP_TYPE_RC,
	};

	COMMAND(CREATE_ID, create, sizeof(created));
	return created.id;
}

static void parse_address(const char *text, struct sockaddr_in6 *address)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	struct addrinfo *found;

	if (getaddrinfo(text, PORT, &hints, &found))
		errx(2, "'%s' is not an IP address", text);
	memcpy(address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
}

static void describe_end(__u32 id, char *text)
{
	struct rdma_ucm_query_route_resp route = {};
	struct rdma_ucm_query query = { .response = (uintptr_t)&route, .id = id };

	COMMAND(QUERY_ROUTE, query, sizeof(route));
	inet_ntop(AF_INET6, route.ib_route[0].sgid, text, END_LEN);
	sprintf(strchr(text, '\0'), "/0x%04x", ntohs(route.ib_route[0].pkey));
}

/* The CM refuses a QPN that is still in time-wait, so each connection has its own. */
static struct rdma_ucm_conn_param connection(void)
{
	static __u8 count;

	return (struct rdma_ucm_conn_param) { .qp_num = getpid() << 8 | count++, .valid = 1 };
}

static void accept_request(__u32 id)
{
	/* rdma_ucm reports no event of an id whose uid is zero. */
	struct rdma_ucm_accept accept = { .uid = 1, .id = id, .conn_param = connection() };

	describe_end(id, (char *)accept.conn_param.private_data);
	accept.conn_param.private_data_len = END_LEN;
	COMMAND(ACCEPT, accept, 0);
}

static void serve(const char *address)
{
	struct rdma_ucm_bind_ip bind = { .id = create_id() };
	struct rdma_ucm_listen listen = { .id = bind.id, .backlog = 16 };

	parse_address(address, &bind.addr);
	COMMAND(BIND_IP, bind, 0);
	COMMAND(LISTEN, listen, 0);
	puts("listening");
	fflush(stdout);

	for (;;) {
		struct rdma_ucm_event_resp event = next_event();
		struct rdma_ucm_disconnect disconnect = { .id = event.id };

		if (event.event == CONNECT_REQUEST)
			accept_request(event.id);
		else if (event.event == ESTABLISHED)
			COMMAND(DISCONNECT, disconnect, 0);
	}
}

static void dial(const char *address)
{
	__u32 id = create_id();
	struct rdma_ucm_resolve_ip resolve = { .id = id, .timeout_ms = TIMEOUT_MS };
	struct rdma_ucm_resolve_route route = { .id = id, .timeout_ms = TIMEOUT_MS };
	struct rdma_ucm_connect connect = { .id = id, .conn_param = connection() };
	struct rdma_ucm_accept confirm = { .id = id };
	struct rdma_ucm_disconnect disconnect = { .id = id };
	struct rdma_ucm_event_resp response;
	char local[END_LEN];

	parse_address(address, &resolve.dst_addr);
	COMMAND(RESOLVE_IP, resolve, 0);
	expect_event(ADDR_RESOLVED);
	COMMAND(RESOLVE_ROUTE, route, 0);
	expect_event(ROUTE_RESOLVED);
	describe_end(id, local);

	COMMAND(CONNECT, connect, 0);
	response = expect_event(CONNECT_RESPONSE);
	COMMAND(ACCEPT, confirm, 0);
	/* The listener hangs up only once it too has seen the connection made. */
	expect_event(DISCONNECTED);
	COMMAND(DISCONNECT, disconnect, 0);
	printf("%s %.*s\n", local, END_LEN, response.param.conn.private_data);
}

int main(int argc, char **argv)
{
	if (argc != 3 || (strcmp(argv[1], "listen") && strcmp(argv[1], "connect")))
		errx(2, "usage: rdma-cm listen|connect ADDRESS");
	channel = open("/dev/infiniband/rdma_cm", O_RDWR);
	if (channel < 0)
		err(1, "cannot open rdma_ucm's device");

	if (!strcmp(argv[1], "listen"))
		serve(argv[2]);
	else
		dial(argv[2]);
	return 0;
}
