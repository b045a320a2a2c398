/* SPDX-License-Identifier: GPL-2.0 */
/* The peer as a sender. */
#ifndef _MISBEHAVE_SENDER_H
#define _MISBEHAVE_SENDER_H

/* Segmenting more than these would only take time. */
#define MOST_FORWARDED_SEGMENTS 200

/* The packet under way with its link header, and how much of that is sent. */
static u8 stream[IBDUO_EXPRESS_LEN + sizeof(pattern)];
static u32 stream_sent;

static u32 link_header_len(void)
{
	return channel.transport == EXPRESS ? IBDUO_EXPRESS_LEN : IBDUO_ENCAP_LEN;
}

static void begin(const struct packet *p)
{
	struct ibduo_encap encap = { .protocol = p->state.protocol };
	u8 *data = stream + link_header_len();

	if (channel.transport == EXPRESS)
		memcpy(stream, &p->state, sizeof(p->state));
	else
		memcpy(stream, &encap, sizeof(encap));
	memcpy(data, pattern, min_t(u32, p->length, sizeof(pattern)));
	memcpy(data, p->bytes, MAX_HEADERS);
	stream_sent = 0;
	tap_expect(p);
}

static void send_part(u32 len)
{
	struct badpeer_call call = new_call(len);

	if (len > sizeof(stream) - stream_sent)
		error(2, 0, "the packet is too long");
	call.data = (uintptr_t)stream + stream_sent;
	stream_sent += len;
	post(call);
}

/* Express gets it in messages of random lengths. */
static void send_whole(const struct packet *p)
{
	u32 left = link_header_len() + p->length;
	u32 least = link_header_len() + min_t(u32, p->length, MAX_HEADERS);

	begin(p);
	for (u32 later = between(3, IBDUO_EXPRESS_MAX_MESSAGES - 1);
	     channel.transport == EXPRESS && left; later--) {
		u32 most = min(left, 69632U), len;

		if (left > later * 69632)
			least = max(least, left - later * 69632);
		len = between(least, most);
		send_part(len);
		left -= len;
		least = 1;
	}
	if (left)
		send_part(left);
	tap_drain();
}

static void seal_ipv4(struct packet *p)
{
	u32 sum = 0;

	put16(p->bytes + 10, 0);
	for (u32 i = 0; i < p->transport; i += 2)
		sum += p->bytes[i] << 8 | p->bytes[i + 1];
	sum = (sum & 0xffff) + (sum >> 16);
	put16(p->bytes + 10, ~(sum + (sum >> 16)));
}

/* So that the stack acts on the offload state: half is for the target to forward. */
static void address_packet(struct packet *p)
{
	bool onward = one_in(2) && (!p->gso || p->length / ntohs(p->state.gso_size) <=
					       MOST_FORWARDED_SEGMENTS);

	p->bytes[p->ipv6 ? 7 : 8] = 64;
	if (p->ipv6) {
		inet_pton(AF_INET6, "2001:db8::99", p->bytes + 8);
		inet_pton(AF_INET6, onward ? "2001:db8:1::9" : "2001:db8::1", p->bytes + 24);
		return;
	}
	inet_pton(AF_INET, "192.0.2.99", p->bytes + 12);
	inet_pton(AF_INET, onward ? "203.0.113.9" : "192.0.2.1", p->bytes + 16);
	/* Options that do nothing. */
	memset(p->bytes + 20, 1, p->transport - 20);
	seal_ipv4(p);
}

static struct packet honest_packet(void)
{
	struct packet p = make_packet();

	if (channel.transport != EXPRESS)
		set_length(&p, between(p.payload, channel.transport == DATAGRAM ?
						  DATAGRAM_MTU : IBDUO_CONNECTED_MTU));
	address_packet(&p);
	return p;
}

/* Any length: TCP GSO where it takes that, or else bytes with no claims. */
static struct packet packet_of(u32 length)
{
	struct packet p = { .tcp = true, .state.protocol = htons(ETH_P_802_EX1) };

	make_headers(&p);
	set_length(&p, length);
	if (length > IBDUO_CONNECTED_MTU && channel.transport == EXPRESS) {
		p.state.protocol = htons(ETH_P_IP);
		p.state.flags = IBDUO_EXPRESS_CSUM;
		p.state.csum_start = htons(p.transport);
		p.state.csum_offset = htons(16);
		p.state.gso_type = IBDUO_GSO_TCPV4;
		p.state.gso_size = htons(2000);
	}
	return p;
}

static void send_start(u32 length)
{
	struct packet p = packet_of(length);

	begin(&p);
}

static void send_frame(u32 len)
{
	send_start(len - min(len, link_header_len()));
	send_part(len);
}

static void send_honest(u32 count)
{
	while (count--) {
		struct packet p = honest_packet();

		send_whole(&p);
	}
}

/* The messages add up to the length in the header, so the connection goes on. */
static void send_lies(u32 count)
{
	while (count) {
		struct packet p = honest_packet();

		if (!tell(count % LIES, &p) || !ntohl(p.state.length) ||
		    ntohl(p.state.length) > IBDUO_EXPRESS_MAX_PACKET)
			continue;
		p.length = ntohl(p.state.length);
		send_whole(&p);
		count--;
	}
}

static void send_mutants(u32 count)
{
	while (count) {
		struct packet p = honest_packet();

		damage(&p);
		/* The stack takes a VLAN tag off before the tap sees the packet. */
		if (p.state.protocol == htons(ETH_P_8021Q))
			continue;
		if (one_in(4))
			p.length = uniform(1, min_t(u32, p.length, MAX_HEADERS));
		p.state.length = htonl(p.length);
		if (!p.ipv6 && one_in(2))
			seal_ipv4(&p);
		send_whole(&p);
		count--;
	}
}

/* Everything sent before it has been dealt with once it has arrived. */
static void send_marker(u32 unused)
{
	send_frame(100);
	tap_await_last();
}

#endif
