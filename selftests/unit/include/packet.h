/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random TCP and UDP packets with their express headers, true or false. They are
 * built byte by byte, so that they share no structure with the driver's parser.
 */
#ifndef _PACKET_H
#define _PACKET_H

#include <ibduo/wire.h>
#include <net/ip.h>
#include <random.h>
#include <stdlib.h>

#define MAX_HEADERS 120

/* A well-formed packet: its headers, and the truth about it. */
struct packet {
	u8 bytes[MAX_HEADERS];
	bool ipv6, tcp, gso;
	u32 transport, payload, length;
	struct ibduo_express_header state;
};

static inline void put16(u8 *field, u32 value)
{
	field[0] = value >> 8;
	field[1] = value;
}

static inline void fill_randomly(void *memory, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((u8 *)memory)[i] = random_u32();
}

static inline u32 ip_length(const struct packet *p)
{
	return p->length - (p->ipv6 ? 40 : 0);
}

static inline bool is_big(const struct packet *p)
{
	return ip_length(p) > 65535;
}

static inline u8 *ip_length_field(struct packet *p)
{
	return p->bytes + (p->ipv6 ? 4 : 2);
}

static inline void set_length(struct packet *p, u32 length)
{
	p->length = length;
	p->state.length = htonl(length);
	put16(ip_length_field(p), is_big(p) ? 0 : ip_length(p));
	if (!p->tcp)
		put16(p->bytes + p->transport + 4, length - p->transport);
}

static inline void make_headers(struct packet *p)
{
	fill_randomly(p->bytes, sizeof(p->bytes));
	p->transport = p->ipv6 ? 40 : 4 * between(5, 15);
	p->payload = p->transport + (p->tcp ? 4 * between(5, 15) : 8);
	p->bytes[0] = p->ipv6 ? 0x60 | uniform(0, 15) : 0x40 | p->transport / 4;
	p->bytes[p->ipv6 ? 6 : 9] = p->tcp ? 6 : 17;
	if (!p->ipv6)
		put16(p->bytes + 6, one_in(2) ? IP_DF : 0);
	if (p->tcp)
		p->bytes[p->transport + 12] = (p->payload - p->transport) / 4 << 4;
}

static inline void make_gso(struct packet *p)
{
	u32 most = p->tcp && one_in(2) ? 262144 : 65535 + (p->ipv6 ? 40 : 0);
	u32 data = between(9, most - p->payload);
	u32 largest = data - 1 < 65520 - p->payload ? data - 1 : 65520 - p->payload;

	set_length(p, p->payload + data);
	p->state.gso_size = htons(between(p->tcp ? 8 : (data + 127) / 128, largest));
	p->state.gso_type = !p->tcp ? IBDUO_GSO_UDP : p->ipv6 ? IBDUO_GSO_TCPV6 : IBDUO_GSO_TCPV4;
	if (p->tcp && one_in(2))
		p->state.flags |= IBDUO_EXPRESS_ECN;
}

static inline struct packet make_packet(void)
{
	struct packet p = { .ipv6 = one_in(2), .tcp = one_in(2), .gso = one_in(2) };

	make_headers(&p);
	p.state = (struct ibduo_express_header){
		.protocol = htons(p.ipv6 ? 0x86dd : 0x0800),
		.flags = IBDUO_EXPRESS_CSUM,
		.csum_start = htons(p.transport),
		.csum_offset = htons(p.tcp ? 16 : 6),
	};
	if (p.gso)
		make_gso(&p);
	else
		set_length(&p, between(p.payload, 65520));
	return p;
}

enum lie {
	OTHER_ETHERTYPE, OTHER_VERSION, SHORT_IP_HEADER, FRAGMENT, OTHER_PROTOCOL,
	SHORT_TCP_HEADER, UNKNOWN_FLAG, STRAY_ECN, GSO_WITHOUT_CSUM, OTHER_CSUM_START,
	OTHER_CSUM_OFFSET, OTHER_IP_LENGTH, OTHER_UDP_LENGTH, OTHER_LENGTH, WITHIN_HEADERS,
	TOO_LONG, OTHER_GSO_TYPE, SMALL_SEGMENTS, ONE_SEGMENT, SEGMENT_ABOVE_MTU, LIES
};

/* Returns false if @lie cannot be told about this kind of packet. */
static inline bool tell(enum lie lie, struct packet *p)
{
	struct ibduo_express_header *state = &p->state;
	u32 data = p->length - p->payload;

	switch (lie) {
	case OTHER_ETHERTYPE:
		state->protocol ^= htons(one_in(2) ? 0x86dd ^ 0x0800 : uniform(1, 65535));
		return true;
	case OTHER_VERSION:
		p->bytes[0] ^= uniform(1, 15) << 4;
		return true;
	case SHORT_IP_HEADER:
		/* The rest of the packet agrees with it as far as it can. */
		p->transport = 4 * between(0, 4);
		p->bytes[0] = 0x40 | p->transport / 4;
		state->csum_start = htons(p->transport);
		if (p->tcp)
			p->bytes[p->transport + 12] = 0x50;
		set_length(p, p->length);
		return !p->ipv6;
	case FRAGMENT:
		put16(p->bytes + 6, 1 << uniform(0, 13));
		return !p->ipv6;
	case OTHER_PROTOCOL:
		p->bytes[p->ipv6 ? 6 : 9] ^= one_in(2) ? 6 ^ 17 : uniform(1, 255);
		return true;
	case SHORT_TCP_HEADER:
		p->bytes[p->transport + 12] = between(0, 4) << 4;
		return p->tcp;
	case UNKNOWN_FLAG:
		state->flags |= 1 << uniform(2, 7);
		return true;
	case STRAY_ECN:
		state->flags |= IBDUO_EXPRESS_ECN;
		return !p->tcp || !p->gso;
	case GSO_WITHOUT_CSUM:
		state->flags &= ~IBDUO_EXPRESS_CSUM;
		return p->gso;
	case OTHER_CSUM_START:
		state->csum_start ^= between(1, 65535);
		return true;
	case OTHER_CSUM_OFFSET:
		state->csum_offset ^= htons(one_in(2) ? 16 ^ 6 : between(1, 65535));
		return true;
	case OTHER_IP_LENGTH:
		ip_length_field(p)[uniform(0, 1)] ^= between(1, 255);
		return true;
	case OTHER_UDP_LENGTH:
		p->bytes[p->transport + uniform(4, 5)] ^= between(1, 255);
		return !p->tcp;
	case OTHER_LENGTH:
		/* A BIG TCP packet has no field to contradict it. */
		state->length ^= htonl(1U << uniform(0, 31));
		return !is_big(p);
	case WITHIN_HEADERS:
		set_length(p, between(p->transport, p->payload - 1));
		return true;
	case TOO_LONG:
		data = !p->gso ? 65521 : p->tcp ? 262145 : 65536 + (p->ipv6 ? 40 : 0);
		set_length(p, between(data, one_in(2) ? 2 * data : ~0U));
		return true;
	case OTHER_GSO_TYPE:
		state->gso_type ^= between(1, one_in(2) ? 3 : 255);
		return p->gso && state->gso_type;
	case SMALL_SEGMENTS:
		state->gso_size = htons(between(0, p->tcp ? 7 : (data - 1) / 128));
		return p->gso;
	case ONE_SEGMENT:
		state->gso_size = htons(data);
		return p->gso && data <= 65535;
	case SEGMENT_ABOVE_MTU:
		state->gso_size = htons(between(65521 - p->payload, 65535));
		return p->gso;
	default:
		abort();
	}
}

static inline void damage(struct packet *p)
{
	for (int i = uniform(1, 4); i; i--) {
		if (one_in(2))
			p->bytes[uniform(0, p->payload - 1)] = between(0, 255);
		else
			((u8 *)&p->state)[uniform(0, sizeof(p->state) - 1)] = between(0, 255);
	}
}

#endif
