/* SPDX-License-Identifier: GPL-2.0 */
/* The peer as a receiver of what the target sends from a UDP socket. */
#ifndef _MISBEHAVE_RECEIVER_H
#define _MISBEHAVE_RECEIVER_H

/* Not the sender's, for which the target may still hold resets and errors. */
#define PEER_ADDRESS	"192.0.2.98"
#define IGNORED_PORT	9
#define CHECKED_PORT	7
#define UDP_HEADERS	28
/* More than it takes for ibduo to open a connection. */
#define PROVOCATIONS	40

static void target_sends(u16 port, u8 fill, u32 len, int segment)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(port) };
	static u8 payload[U16_MAX];
	static int udp;

	udp = udp ?: must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
	inet_pton(AF_INET, PEER_ADDRESS, &to.sin_addr);
	memset(payload, fill, len);
	must(setsockopt(udp, SOL_UDP, UDP_SEGMENT, &segment, sizeof(segment)), "UDP_SEGMENT");
	must(sendto(udp, payload, len, MSG_DONTWAIT, (void *)&to, sizeof(to)), "sendto");
}

/* Each run has a new QPN, so the target remembers nothing of it. */
static u32 become_neighbour(u8 flags)
{
	struct badpeer_call call = open_datagram(flags ? 0 : BADPEER_MAX_RECEIVES);
	struct ibduo_addr addr = { .flags = flags };
	FILE *ip = popen("ip -batch -", "w");

	must(ip ? 0 : -1, "ip");
	ibduo_addr_set_qpn(&addr, call.qpn);
	memcpy(addr.gid, call.gid, sizeof(addr.gid));
	fprintf(ip, "neighbour replace " PEER_ADDRESS " dev ib0 nud permanent lladdr ");
	for (size_t i = 0; i < sizeof(addr); i++)
		fprintf(ip, i ? ":%02x" : "%02x", ((u8 *)&addr)[i]);
	fprintf(ip, "\nroute flush cache\n");
	if (pclose(ip))
		error(2, 0, "cannot become a neighbour");
	return call.qpn;
}

static void provoke(u32 count)
{
	while (count--)
		target_sends(IGNORED_PORT, 0, 1, 0);
}

static void answer(enum transport transport)
{
	u32 qpn = become_neighbour(IBDUO_ADDR_ACCEPTS_RC);
	struct badpeer_call call;

	new_channel(transport);
	call = new_greeting(qpn, qpn);
	call.receives = BADPEER_MAX_RECEIVES;
	must(ioctl(channel.fd, BADPEER_LISTEN, &call), "listen");
	provoke(transport == EXPRESS ? PROVOCATIONS : 1);
	greet(BADPEER_ANSWER, call);
	/* The target confirms before it starts to use the connection. */
	usleep(100000);
}

static void grant(u32 value)
{
	struct badpeer_call call = new_call(0);

	call.flags = BADPEER_IMMEDIATE;
	call.immediate = value;
	post(call);
}

static void grant_window(u32 window, u8 offered)
{
	grant(((channel.received + window) & IBDUO_GRANT_LIMIT) | (u32)offered << 24);
}

static bool link_header_is_clean(u32 length)
{
	struct ibduo_express_header state;

	if (channel.transport != EXPRESS)
		return all_are(message + 2, 2, 0);
	memcpy(&state, message, sizeof(state));
	return !state.reserved && ntohl(state.length) == length &&
	       (state.gso_type || !state.gso_size) &&
	       (state.flags || (!state.csum_start && !state.csum_offset));
}

/* Returns how many bytes of payload the next message has. */
static u32 take_message(u8 fill)
{
	const u8 *ip = message + link_header_len();
	struct badpeer_call call = new_call(0);
	u32 length;

	must(ioctl(channel.fd, BADPEER_RECEIVE, &call), "receive");
	channel.received++;
	if (channel.transport == EXPRESS) {
		/* Any limit within the protocol's bounds, and any features. */
		if (erratic)
			grant_window(between(0, 8000) - 4000, random_u32());
		grant_window(IBDUO_EXPRESS_BASE_WINDOW, erratic ? random_u32() : features);
	}

	length = call.len - link_header_len();
	if (call.len < link_header_len() + UDP_HEADERS || !link_header_is_clean(length) ||
	    length != (u32)(ip[2] << 8 | ip[3])) {
		stale++;
		return 0;
	}
	if (ip[23] == IGNORED_PORT)
		return 0;
	stale += !all_are(ip + UDP_HEADERS, length - UDP_HEADERS, fill);
	return length - UDP_HEADERS;
}

/* Each write has a byte value of its own, so what an earlier one left would show. */
static void hear(u32 count)
{
	while (count--) {
		u32 segment = one_in(3) ? between(100, 1400) : 0;
		u32 len = between(1, segment ? 8 * segment : one_in(2) ? 300 : 1400);
		u8 fill = 1 + heard % 255;
		u32 got = 0;

		target_sends(CHECKED_PORT, fill, len, segment);
		while (got < len)
			got += take_message(fill);
		heard += got == len;
	}
}

#endif
