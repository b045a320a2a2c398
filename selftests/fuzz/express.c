// SPDX-License-Identifier: GPL-2.0
/*
 * Two express connections on one pool, against a model that follows
 * Documentation/express.rst byte by byte: framing, offload state and grants.
 */

#include "rig/rig.h"

#define HEADER_LEN 16

static struct connection {
	struct ibduo_receiver *receiver;
	u32 messages;
	/* The packet under way, with its express header. */
	u32 filled, wanted, parts, first_len;
	bool dropped;
	u8 bytes[HEADER_LEN + IBDUO_EXPRESS_MAX_PACKET];
} connections[2];

static void open_connection(struct connection *c)
{
	memset(c, 0, offsetof(struct connection, bytes));
	c->receiver = rig_connect(IBDUO_EXPRESS);
	c->receiver->endpoint.qp->immediate = IBDUO_EXPRESS_BASE_WINDOW;
}

static void close_connection(struct connection *c)
{
	rig_disconnect(c->receiver);
	CHECK(rig_drops() == (c->filled < c->wanted && !c->dropped));
	CHECK(rig_drops() == outcome.events.count[IBDUO_RX_DROP_INCOMPLETE]);
}

/* Returns false if the message is out of step. */
static bool add_message(struct connection *c, const struct message *message)
{
	if (c->filled == c->wanted) {
		u32 length = big_endian(message->bytes + 4, 4);

		if (message->len <= HEADER_LEN || length > IBDUO_EXPRESS_MAX_PACKET)
			return false;
		c->wanted = HEADER_LEN + length;
		c->first_len = message->len;
		c->filled = 0;
		c->parts = 0;
		c->dropped = false;
	}
	if (!message->len || message->len > c->wanted - c->filled || ++c->parts > 16)
		return false;
	memcpy(c->bytes + c->filled, message->bytes, message->len);
	c->filled += message->len;
	return true;
}

/* The length of the IP and transport headers, if @len bytes hold them. Or 0. */
static u32 headers_len(const u8 *header, u32 len)
{
	u32 ethertype = big_endian(header, 2), start = big_endian(header + 10, 2);
	u32 offset = big_endian(header + 12, 2), end = start + 8;
	const u8 *ip = header + HEADER_LEN;
	u8 protocol;

	if (start < 20 || end > len)
		return 0;
	if (ethertype == ETH_P_IP && start <= 60 && ip[0] == 0x40 + start / 4 && !(start % 4) &&
	    !(big_endian(ip + 6, 2) & 0x3fff))
		protocol = ip[9];
	else if (ethertype == ETH_P_IPV6 && ip[0] >> 4 == 6 && start == 40)
		protocol = ip[6];
	else
		return 0;

	if (protocol != IPPROTO_TCP)
		return protocol == IPPROTO_UDP && offset == 6 ? end : 0;
	if (start + 20 > len || offset != 16)
		return 0;
	end = start + ip[start + 12] / 16 * 4;
	return end >= start + 20 && end <= len ? end : 0;
}

/* @len bytes of the packet are in its first message. */
static bool is_truthful(const u8 *header, u32 len)
{
	u32 flags = header[2], gso = header[3], length = big_endian(header + 4, 4);
	u32 size = big_endian(header + 8, 2), start = big_endian(header + 10, 2);
	bool ipv6 = big_endian(header, 2) == ETH_P_IPV6, udp = big_endian(header + 12, 2) == 6;
	u32 headers = headers_len(header, len), ip_length = length - (ipv6 ? 40 : 0);
	const u8 *ip = header + HEADER_LEN;

	if (flags > 3 || (!gso && (length > 65520 || flags & 2)))
		return false;
	if (!(flags & 1))
		return !gso;
	if (!headers || (udp && big_endian(ip + start + 4, 2) != length - start) ||
	    big_endian(ip + (ipv6 ? 4 : 2), 2) != (ip_length > 65535 ? 0 : ip_length))
		return false;
	if (!gso)
		return true;
	if (length - headers <= size || headers + size > 65520)
		return false;
	if (udp)
		return gso == 3 && flags == 1 && ip_length <= 65535 &&
		       length - headers <= 128 * size;
	return gso == (ipv6 ? 2 : 1) && size >= 8;
}

static void check_offload_state(const struct connection *c)
{
	static const u32 types[] = { 0, SKB_GSO_TCPV4, SKB_GSO_TCPV6, SKB_GSO_UDP_L4 };
	const struct skb_shared_info *shinfo = &outcome.skb.shinfo;
	u32 length = c->wanted - HEADER_LEN, headers = headers_len(c->bytes, length);
	u32 inserted = outcome.skb.len - length, flags = c->bytes[2], gso = c->bytes[3];

	CHECK(outcome.skb.partial == (flags & 1));
	if (outcome.skb.partial) {
		CHECK(outcome.csum_start == big_endian(c->bytes + 10, 2) + inserted);
		CHECK(outcome.skb.csum_offset == big_endian(c->bytes + 12, 2));
		CHECK(outcome.head_len >= headers + inserted);
	}
	if (!gso) {
		CHECK(!shinfo->gso_type && !shinfo->gso_size);
		return;
	}
	CHECK(shinfo->gso_type == (types[gso] | SKB_GSO_DODGY | (flags & 2 ? SKB_GSO_TCP_ECN : 0)));
	CHECK(shinfo->gso_size == big_endian(c->bytes + 8, 2));
	CHECK(shinfo->gso_segs == DIV_ROUND_UP(length - headers, shinfo->gso_size));
}

static void judge_packet(struct connection *c, const struct message *message)
{
	bool lied = c->parts == 1 && !is_truthful(c->bytes, c->first_len - HEADER_LEN);
	u32 no_memory = outcome.events.count[IBDUO_RX_DROP_NO_MEMORY];

	CHECK(!c->receiver->endpoint.fault);
	CHECK(outcome.events.count[IBDUO_RX_DROP_BAD_OFFLOAD] == lied);
	CHECK(!no_memory || message->events & RIG_NO_SKB);
	CHECK(rig_drops() == lied + no_memory && rig_drops() + c->dropped <= 1);
	c->dropped |= rig_drops();

	CHECK(outcome.delivered == (c->filled == c->wanted && !c->dropped));
	if (!outcome.delivered)
		return;
	rig_check_delivery(c->bytes, c->bytes + HEADER_LEN, c->wanted - HEADER_LEN);
	check_offload_state(c);
}

/* Unless it holds up the grants itself, a sender is never left without credit. */
static void judge_grant(const struct connection *c)
{
	const struct ib_qp *qp = c->receiver->endpoint.qp;
	int credit = ibduo_grant_credit(qp->immediate, c->messages);

	CHECK(credit <= (int)IBDUO_EXPRESS_MAX_WINDOW);
	CHECK(credit > 0 || qp->sends == IBDUO_GRANT_DEPTH);
}

static void judge_breach(struct connection *c, const struct message *message)
{
	CHECK(c->receiver->endpoint.fault == IBDUO_FAULT_PROTOCOL);
	CHECK(!outcome.delivered && rig_drops() == 1);
	CHECK(outcome.events.count[outcome.overflowed ? IBDUO_RX_DROP_RECV_ERROR :
							IBDUO_RX_DROP_MALFORMED]);
	/* A message that never reached the parser leaves the packet unfinished. */
	c->dropped |= !outcome.overflowed && !(message->events & RIG_WRITE);
}

static void feed(struct connection *c, const struct message *message)
{
	bool broken = c->receiver->endpoint.fault;

	/* A broken connection may get more while its queue is shared, and so stocked. */
	if (message->events & RIG_RECONNECT || (broken && !c->receiver->endpoint.qp->srq)) {
		close_connection(c);
		open_connection(c);
		broken = false;
	}
	rig_send(c->receiver, message);
	c->messages++;

	if (broken || outcome.overflowed || message->events & RIG_WRITE ||
	    !add_message(c, message)) {
		judge_breach(c, message);
	} else {
		judge_packet(c, message);
		judge_grant(c);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input input = { data, size };

	rig_start(&input);
	open_connection(&connections[0]);
	open_connection(&connections[1]);
	while (input.size) {
		const struct message *message = rig_take_message(&input);

		feed(&connections[message->events & RIG_OTHER_CONNECTION], message);
	}
	close_connection(&connections[0]);
	close_connection(&connections[1]);
	rig_stop();
	return 0;
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t most, unsigned int seed)
{
	return rig_mutate(data, size, most, seed, true);
}
