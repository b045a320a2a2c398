// SPDX-License-Identifier: GPL-2.0
/*
 * The parser and the validator of express headers, which read untrusted input.
 * Packets are built byte by byte, so that they share no structure with the driver.
 */

#include <property.h>
#include <string.h>

#include "../../drivers/ibduo/datapath/parse.c"

#define MAX_HEADERS 120

/* A well-formed packet: its headers, and the truth about it. */
struct packet {
	u8 bytes[MAX_HEADERS];
	bool ipv6, tcp, gso;
	u32 transport, payload, length;
	struct ibduo_express_header state;
};

static void put16(u8 *field, u32 value)
{
	field[0] = value >> 8;
	field[1] = value;
}

static void fill_randomly(void *memory, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((u8 *)memory)[i] = random_u32();
}

static u32 ip_length(const struct packet *p)
{
	return p->length - (p->ipv6 ? 40 : 0);
}

static bool is_big(const struct packet *p)
{
	return ip_length(p) > 65535;
}

static u8 *ip_length_field(struct packet *p)
{
	return p->bytes + (p->ipv6 ? 4 : 2);
}

static void set_length(struct packet *p, u32 length)
{
	p->length = length;
	p->state.length = htonl(length);
	put16(ip_length_field(p), is_big(p) ? 0 : ip_length(p));
	if (!p->tcp)
		put16(p->bytes + p->transport + 4, length - p->transport);
}

static void make_headers(struct packet *p)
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

static void make_gso(struct packet *p)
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

static struct packet make_packet(void)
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

struct verdict {
	struct ibduo_headers headers;
	bool resolution, valid;
};

/* The driver gets exactly @len bytes, so ASan sees any read beyond them. */
static struct verdict judge(const struct packet *p, u32 len)
{
	u8 *block = malloc(len + 8), *copy = block + 8;
	struct verdict verdict;

	memcpy(copy, p->bytes, len);
	verdict.headers = ibduo_parse(copy, len, p->state.protocol);
	verdict.resolution = ibduo_is_resolution(copy, len, p->state.protocol);
	verdict.valid = ibduo_offload_valid(&p->state, copy, verdict.headers);
	free(block);
	return verdict;
}

static void accepts_well_formed(u32 number)
{
	struct packet p = make_packet();
	struct verdict verdict = judge(&p, between(p.payload, MAX_HEADERS));

	CHECK(verdict.valid && !verdict.resolution);
	CHECK(verdict.headers.protocol == (p.tcp ? 6 : 17));
	CHECK(verdict.headers.transport == p.transport && verdict.headers.payload == p.payload);
}

static void rejects_cut_headers(u32 number)
{
	struct packet p = make_packet();
	struct verdict verdict = judge(&p, between(0, p.payload - 1));

	CHECK(!verdict.valid);
	CHECK(!verdict.headers.protocol && !verdict.headers.transport && !verdict.headers.payload);
}

static void accepts_anything_without_claims(u32 number)
{
	struct packet p = {
		.state = { .protocol = random_u32(), .length = htonl(between(1, 65520)) },
	};

	fill_randomly(p.bytes, sizeof(p.bytes));
	CHECK(judge(&p, between(0, MAX_HEADERS)).valid);
	CHECK(!ibduo_offload_features(&p.state));
	p.state.length = htonl(between(65521, ~0U));
	CHECK(!judge(&p, MAX_HEADERS).valid);
}

enum lie {
	OTHER_ETHERTYPE, OTHER_VERSION, SHORT_IP_HEADER, FRAGMENT, OTHER_PROTOCOL,
	SHORT_TCP_HEADER, UNKNOWN_FLAG, STRAY_ECN, GSO_WITHOUT_CSUM, OTHER_CSUM_START,
	OTHER_CSUM_OFFSET, OTHER_IP_LENGTH, OTHER_UDP_LENGTH, OTHER_LENGTH, WITHIN_HEADERS,
	TOO_LONG, OTHER_GSO_TYPE, SMALL_SEGMENTS, ONE_SEGMENT, SEGMENT_ABOVE_MTU, LIES
};

/* Returns false if @lie cannot be told about this kind of packet. */
static bool tell(enum lie lie, struct packet *p)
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

static void rejects_each_lie(u32 number)
{
	struct packet p;

	do {
		p = make_packet();
	} while (!tell(number % LIES, &p));
	if (!CHECK(!judge(&p, MAX_HEADERS).valid))
		printf("# lie %u passed\n", number % LIES);
}

/* What the receiver goes on to do with the state stays within the packet. */
static void survives_damage(u32 number)
{
	struct packet p = make_packet();
	u32 len = between(0, MAX_HEADERS), length;
	struct verdict verdict;

	for (int i = uniform(1, 4); i; i--) {
		if (one_in(2))
			p.bytes[uniform(0, p.payload - 1)] = between(0, 255);
		else
			((u8 *)&p.state)[uniform(0, sizeof(p.state) - 1)] = between(0, 255);
	}
	verdict = judge(&p, len);
	length = ntohl(p.state.length);

	CHECK(verdict.headers.payload <= len);
	if (verdict.valid && p.state.flags & IBDUO_EXPRESS_CSUM) {
		CHECK(ntohs(p.state.csum_start) + ntohs(p.state.csum_offset) + 2 <=
		      verdict.headers.payload);
		CHECK(verdict.headers.payload <= length && length <= 262144);
	}
	if (verdict.valid && p.state.gso_type) {
		CHECK(p.state.gso_type <= IBDUO_GSO_UDP && p.state.flags & IBDUO_EXPRESS_CSUM);
		/* gso_segs has 16 bits. */
		CHECK(length - verdict.headers.payload <= 65535U * ntohs(p.state.gso_size));
	}
}

static void names_needed_features(u32 number)
{
	struct packet p = make_packet();
	u8 features = IBDUO_FEATURE_CSUM;

	if (p.gso && !p.tcp)
		features |= IBDUO_FEATURE_UDP;
	if (p.gso && p.tcp)
		features |= p.ipv6 ? IBDUO_FEATURE_TCPV6 : IBDUO_FEATURE_TCPV4;
	if (is_big(&p))
		features |= p.ipv6 ? IBDUO_FEATURE_BIG_TCPV6 : IBDUO_FEATURE_BIG_TCPV4;
	CHECK(ibduo_offload_features(&p.state) == features);
}

static void knows_resolution(u32 number)
{
	struct packet p = { .bytes = { 0x60, [6] = 58, [40] = number } };

	p.state.protocol = htons(number);
	if (number != 0x86dd)
		CHECK(judge(&p, 41).resolution == (number == 0x0806 || number == 0x8035));

	p.state.protocol = htons(0x86dd);
	CHECK(judge(&p, 41).resolution == (p.bytes[40] >= 133 && p.bytes[40] <= 137));
	CHECK(!judge(&p, between(0, 40)).resolution);
	p.bytes[6] ^= uniform(1, 255);
	CHECK(!judge(&p, 41).resolution);
}

int main(void)
{
	static const struct property properties[] = {
		{ "a well-formed packet is parsed and accepted", accepts_well_formed, 100000 },
		{ "headers that are cut short are not", rejects_cut_headers, 100000 },
		{ "no claim, no check but the MTU", accepts_anything_without_claims, 20000 },
		{ "each single lie is rejected", rejects_each_lie, LIES * 5000 },
		{ "damage leads nowhere outside the packet", survives_damage, 300000 },
		{ "the features that a packet needs", names_needed_features, 20000 },
		{ "ARP and neighbour discovery are recognised", knows_resolution, 65536 },
	};

	return run_properties(properties, COUNT_OF(properties));
}
