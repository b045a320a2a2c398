// SPDX-License-Identifier: GPL-2.0
/* The parser and the validator of express headers, which read untrusted input. */

#include <packet.h>
#include <property.h>
#include <string.h>

#include "../../drivers/ibduo/datapath/parse.c"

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

	damage(&p);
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
